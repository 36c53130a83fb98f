package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"gitops-build/internal/check"
	"gitops-build/internal/check/validate"
	"gitops-build/internal/config"
	"gitops-build/internal/finding"
	"gitops-build/internal/fluxobjects"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/report"
)

// subject is a target that waits to be validated. before is nil unless only a change to it is of interest.
type subject struct{ now, before *rendered }

// validateLater notes a target for validate.
func (p *Pipeline) validateLater(now, before *rendered) {
	p.subjects.Store(now.outcome, subject{now, before})
}

// validate is a stage of its own, since the CRDs of one target serve all the others.
func (p *Pipeline) validate(ctx context.Context, run *report.Run) {
	if run.Err != nil {
		return
	}
	subjects := make([]subject, len(run.Targets))
	var crds, earlierCRDs manifest.Set
	for i := range run.Targets {
		if s, ok := p.subjects.LoadAndDelete(&run.Targets[i]); ok {
			subjects[i] = s.(subject)
			crds, earlierCRDs = append(crds, subjects[i].now.crds()...), append(earlierCRDs, subjects[i].before.crds()...)
		}
	}
	var schemas validate.Schemas
	p.each(ctx, run, func(ctx context.Context, i int, _ config.Target, outcome *report.Target) error {
		r, before := subjects[i].now, subjects[i].before
		if r == nil || outcome.Err != nil {
			return outcome.Err
		}
		if err := p.reportGitIgnored(run.Command, r); err != nil {
			return err
		}
		validation, findings := p.validation(ctx, r, crds)
		r.report(findings...)
		if before != nil {
			validation.Earlier, _ = p.validation(ctx, before, earlierCRDs) // What could not be read then is no concern now.
		} else {
			r.report(check.Unreplaced(r.beyondPostBuild())...)
		}
		files := p.renderer.Reader(r.target)
		sources := &check.Sources{Names: r.Sources, Read: func(name string) ([]byte, error) { return files.ReadFile(filepath.Join(r.target.Root, name)) }}
		problems, unvalidated := validation.Findings(ctx, &schemas, sources)
		outcome.Unvalidated = unvalidated
		r.report(problems...)
		return nil
	})
}

func (r *rendered) crds() manifest.Set {
	if r == nil {
		return nil
	}
	return r.Set.CRDs()
}

// outsideObjects is what --with-objects gives.
type outsideObjects struct {
	set      manifest.Set
	findings finding.List
}

// validation describes a target's cluster. The findings are about --with-objects.
func (p *Pipeline) validation(ctx context.Context, r *rendered, otherCRDs manifest.Set) (*check.Validation, finding.List) {
	t := r.target
	outside, _ := p.outside.Do(fmt.Sprint(t.Root, t.WithObjects, t.Substitute, t.KubeVersion, t.NoExec), func() (outsideObjects, error) {
		set, findings := p.renderer.Outside(ctx, t)
		return outsideObjects{set, findings}, nil
	})
	isFollowed := !slices.ContainsFunc(r.kustomizations(), func(k fluxobjects.Kustomization) bool { return !k.IsFollowed })
	v := &check.Validation{
		Cluster: validate.Cluster{
			Objects: r.Set, Outside: outside.set, ChartCRDs: parseCRDs(r.OmittedCRDs), OtherCRDs: otherCRDs,
			Settings: validate.Settings{
				Minor: minorOf(t.KubeVersion), APIVersions: t.APIVersions, TargetNamespace: t.TargetNamespace, FluxNamespace: t.FluxNamespace,
				IsPlaceholder: r.isPlaceholder(),
			},
		},
		ByHelm:         r.isAppliedByHelm,
		IsWholeCluster: r.Cluster != nil && isFollowed,
	}
	if r.HasPlaceholders {
		v.Twins = r.PlaceholderRender
	}
	return v, outside.findings
}

// minorOf returns the minor number of a Kubernetes version, or 0 if there is none.
func minorOf(version string) int {
	parsed, err := semver.NewVersion(version)
	if err != nil {
		return 0
	}
	return int(parsed.Minor())
}

// parseCRDs skips a text that is broken, as Helm does with the CRDs that it leaves out. Its kind is then reported as unknown.
func parseCRDs(texts [][]byte) manifest.Set {
	var crds manifest.Set
	for _, text := range texts {
		outline, _ := manifest.Document{Text: text}.Outline()
		crds = append(crds, manifest.Finish(outline.Drafts)...)
	}
	return crds
}

// isPlaceholder returns a test for the variables that Flux will replace. In a cluster, those are known. Elsewhere any may be one.
func (r *rendered) isPlaceholder() func(string) bool {
	if r.Cluster == nil {
		return func(text string) bool { return strings.Contains(text, "${") }
	}
	var names []string
	for _, p := range r.Cluster.Placeholders {
		if !slices.Contains(names, p.Variable) {
			names = append(names, p.Variable)
		}
	}
	return func(text string) bool {
		_, rest, _ := strings.Cut(text, "${")
		return rest != "" && slices.ContainsFunc(names, func(name string) bool { return strings.Contains(rest, name) })
	}
}

func (r *rendered) isAppliedByHelm(object manifest.Object) bool {
	return r.Cluster != nil && bytes.Contains(object.YAML, []byte(flux.NameLabel+": "))
}

// beyondPostBuild returns the objects whose variables Flux is not known to replace.
func (r *rendered) beyondPostBuild() manifest.Set {
	replaces := map[string]bool{}
	for _, k := range r.kustomizations() {
		replaces[k.Name] = k.HasPostBuild
	}
	return slices.DeleteFunc(slices.Clone(r.Set), func(o manifest.Object) bool { return replaces[o.Owner] || r.isAppliedByHelm(o) })
}
