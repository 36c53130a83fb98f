package render

import (
	"context"
	"crypto/sha256"
	"fmt"

	"gitops-build/internal/cluster"
	"gitops-build/internal/fault"
	"gitops-build/internal/lock"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/workspace"
)

// reconciler returns Flux's controllers for the target. It loads --with-objects only if they will look there.
func (p *pass) reconciler() (*flux.Reconciler, error) {
	var outside []manifest.Draft
	var err error
	if p.Recursive || p.ExpandHelmReleases {
		outside, err = p.helm.Cluster()
	}
	return &flux.Reconciler{
		Files: p.files, Helm: p.helm, Build: p.buildUnit, Releases: &p.units.releases,
		ResourceSets: &p.units.resourceSets,
		Namespace:    p.FluxNamespace, TargetNamespace: p.TargetNamespace,
		WorkTree: p.workTree(), Remotes: p.remotes, LocalSources: p.LocalSources.Map(),
		Outside: outside, Variables: p.variables(), Raw: p.Raw, PublishedTo: p.To,
		Fetcher: p.renderer.Sources, FetchesSources: p.FetchSources && !p.listsOnly, FluxVersion: p.FluxVersion,
		InspectsReleases: p.InspectsReleases(),
	}, err
}

// planTarget builds a plain target.
func (p *pass) planTarget(ctx context.Context) error {
	drafts, err := p.load(ctx)
	if err != nil {
		return err
	}
	if drafts, err = p.substitute(drafts); err != nil {
		return err
	}
	if err := p.fillDefaultNamespace(drafts); err != nil {
		return err
	}
	if p.InspectsReleases() {
		if drafts, err = p.flatten(drafts); err != nil {
			return err
		}
		if err := p.checkApplicable(drafts); err != nil {
			return err
		}
	}
	reconciler, err := p.reconciler()
	p.planned = reconciler.Apply(drafts)
	return err
}

// planCluster builds the target's directory, and each Flux Kustomization that follows from it.
func (p *pass) planCluster(ctx context.Context) error {
	root, err := p.clusterRoot()
	if err != nil {
		return err
	}
	reconciler, err := p.reconciler()
	if err != nil {
		return err
	}
	p.planned, err = reconciler.Follow(ctx, root)
	return err
}

func (j *job) clusterRoot() (string, error) {
	kind, path, err := j.detect()
	found := workspace.Missing
	if err == nil && j.IsLocal() {
		found, path, err = j.files.Stat(path)
	}
	if err == nil && (kind == cluster.FromChart || found != workspace.Dir || len(j.ChartOnly) > 0) {
		err = fault.Errorf("--recursive needs the directory that Flux is bootstrapped on, "+
			"and takes no settings of a chart").At(j.File, j.Line).OfKind(fault.ErrUsage).
			WithFix("name a directory such as clusters/production, or drop recursive for this target")
	}
	return path, err
}

// expandPlan returns the planned objects, with the HelmReleases expanded if the target asks for that.
func (p *pass) expandPlan(ctx context.Context) (manifest.Batch, error) {
	p.expansion = p.planned.AsIs()
	if p.ExpandHelmReleases {
		var err error
		if p.expansion, err = p.planned.Expand(ctx, p.skip); err != nil {
			return nil, err
		}
	}
	for _, build := range p.expansion.Builds() {
		p.releases = append(p.releases, build.Releases...)
		p.ranPlugin = p.ranPlugin || build.RanPlugin
	}
	p.report(p.expansion.Findings)
	for _, release := range p.expansion.Releases {
		p.addRelease(release)
	}
	if err := p.checkFailures(ctx); err != nil || p.Recursive || p.InspectsReleases() {
		return p.expansion.Objects, err
	}
	drafts, err := p.flatten(p.expansion.Objects.Drafts())
	return manifest.Batch{}.WithDrafts(drafts...), err
}

// flatten makes the objects of a plain target fit for Flux to apply.
func (p *pass) flatten(drafts []manifest.Draft) ([]manifest.Draft, error) {
	drafts = flux.DropLocalConfig(drafts)
	if p.Raw {
		return drafts, nil
	}
	drafts, findings, err := flux.Flatten(drafts, p.omittedCRDs())
	p.report(findings)
	return drafts, err
}

func (p *pass) checkApplicable(drafts []manifest.Draft) error {
	return p.blameEncryptedPatch(checkApplicable(drafts, p.files.Contents, p.Raw))
}

// releaseInputs returns those of each HelmRelease of a target that has been planned.
func (p *pass) releaseInputs(ctx context.Context) map[manifest.ID]flux.Inputs {
	outside, _ := p.helm.Cluster() // Planning has loaded them.
	// These inputs may affect any HelmRelease.
	inputs := fmt.Append(manifest.Finish(outside).YAML(), p.KubeVersion, p.APIVersions, p.HelmVersion, p.Raw)
	if p.helm.Generated != nil {
		inputs = fmt.Append(inputs, p.helm.Generated.Values)
	}
	if file := p.renderer.Lock.File; file != nil {
		inputs = fmt.Appendf(inputs, "%#v", lock.Join(file.Pins))
	}
	return p.planned.Inputs(ctx, fmt.Sprintf("%x", sha256.Sum256(inputs)))
}
