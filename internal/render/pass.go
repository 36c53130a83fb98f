package render

import (
	"cmp"
	"context"
	"maps"
	"sync"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/secret"
)

// pass takes a target once through every step that makes or changes objects.
// It collects what those steps return beside their objects.
type pass struct {
	*job
	vault *secret.Vault
	helm  helm.Renderer
	// isFirst is true for the pass whose objects are the result.
	isFirst bool

	findings  finding.List
	releases  []helm.Rendered
	ranPlugin bool
	outside   outsideInputs
	// planned is set by plan, and expansion by expand.
	planned   flux.Plan
	expansion flux.Expansion
}

func (j *job) newPass(vault *secret.Vault) *pass {
	return &pass{job: j, vault: vault, helm: helm.Renderer{
		Charts: j.renderer.Charts, Lock: j.renderer.Lock.File, Vault: vault,
		KubeVersion: j.KubeVersion, APIVersions: j.APIVersions,
		Cache: j.renderer.Cache, Outputs: j.outputs, HelmVersion: helm.Major(j.HelmVersion), Raw: j.Raw,
	}}
}

func (j *job) firstPass() *pass {
	first := j.newPass(j.renderer.vault())
	first.isFirst = true
	return first
}

// run returns the target's objects.
func (p *pass) run(ctx context.Context) (manifest.Batch, error) {
	if err := p.plan(ctx); err != nil {
		return nil, err
	}
	return p.expand(ctx)
}

// plan is the first half of run.
func (p *pass) plan(ctx context.Context) error {
	if err := cmp.Or(p.checkDefaultNamespace(), p.openGenerated()); err != nil {
		return err
	}
	if p.helm.Cluster == nil {
		p.helm.Cluster = sync.OnceValues(func() (helm.Cluster, error) { return p.loadOutside(ctx) })
	}
	if p.Recursive {
		return p.planCluster(ctx)
	}
	return p.planTarget(ctx)
}

// expand is the second half of run.
func (p *pass) expand(ctx context.Context) (manifest.Batch, error) {
	objects, err := p.expandPlan(ctx)
	if err != nil {
		return nil, err
	}
	if p.learnReleases() {
		p.findings = nil
		p.releases = nil
		return p.run(ctx)
	}
	p.report(p.outside.findings)
	return objects, p.checkInheritance()
}

func (p *pass) report(findings finding.List) { p.findings = append(p.findings, findings...) }

func (p *pass) variables() flux.Variables { return p.Substitute.Map() }

// addRelease notes a release whose objects are in the output.
func (p *pass) addRelease(release helm.Rendered) {
	p.releases = append(p.releases, release)
	if release.IsUnrepeatable {
		p.files.Unrepeatable()
	}
}

func (p *pass) omittedCRDs() []manifest.Draft {
	var omitted []manifest.Draft
	for _, release := range p.releases {
		omitted = append(omitted, release.OmittedCRDs...)
	}
	return omitted
}

// omittedCRDsFor returns the text of each omitted CRD that defines a kind of the set.
func (p *pass) omittedCRDsFor(set manifest.Set) [][]byte {
	omitted := crdsByKind(p.expansion.CRDs)
	for _, release := range p.releases {
		maps.Copy(omitted, release.OmittedCRDTexts)
	}
	return crdsFor(set, omitted)
}

// crdsByKind returns the texts of some CRDs by the kind that each defines. It skips one that is broken, as Helm does.
func crdsByKind(texts [][]byte) map[manifest.ID][]byte {
	byKind := map[manifest.ID][]byte{}
	for _, text := range texts {
		outline, _ := manifest.Document{Text: text}.Outline()
		for _, draft := range outline.Drafts {
			byKind[manifest.KindDefinedBy(draft.Fields)] = text
		}
	}
	return byKind
}

// crdsFor takes the CRDs that define a kind of the set out of omitted, and returns them.
func crdsFor(set manifest.Set, omitted map[manifest.ID][]byte) [][]byte {
	var texts [][]byte
	for _, object := range set {
		if text, isOmitted := omitted[object.ID.GroupKind()]; isOmitted {
			texts = append(texts, text)
			delete(omitted, object.ID.GroupKind())
		}
	}
	return texts
}

// mayBeUnstable reports whether a second render may give other objects.
func (p *pass) mayBeUnstable() bool {
	for _, release := range p.releases {
		if release.IsUnstable {
			return true
		}
	}
	return p.ranPlugin || p.outside.ranPlugin
}
