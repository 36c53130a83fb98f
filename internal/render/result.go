package render

import (
	"context"
	"fmt"
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/verify"
	"gitops-build/internal/workspace"
)

// result is a State that still lacks what finish adds.
type result struct {
	cluster.State
	// secondRender is nil if another render is sure to give the same.
	secondRender manifest.Set
}

// complete takes the first pass, which has planned, to the job's result. It stores that in the cache if it may.
func (p *pass) complete(ctx context.Context) (*result, error) {
	result, err := p.result(ctx)
	if err != nil {
		return nil, p.redact(err)
	}
	inputs, digest := p.files.Record()
	result.Origin.Files = workspace.FilesRead(inputs)
	switch {
	case p.vault.Used() && p.renderer.NoDecrypt:
		if err := p.varyPlaceholders(ctx, result); err != nil {
			return nil, err
		}
	// A cluster depends on the clone's remotes, which the cache does not record.
	case !p.Recursive && len(result.Gaps) == 0 && !p.vault.Used() && p.files.Repeatable() && !p.mayBeUnstable():
		p.renderer.store(p.Target, inputs, digest, result)
	}
	return result, ctx.Err()
}

// result expands the pass, and runs the other passes that its objects call for.
func (p *pass) result(ctx context.Context) (*result, error) {
	objects, err := p.expand(ctx)
	if err != nil {
		return nil, err
	}
	r := &result{}
	r.Objects = objects.Set()
	r.Replaced = manifest.Finish(p.expansion.Replaced)
	// The later passes alter secrets, and what they download is of no use to anyone.
	r.Origin.Pins = p.files.Pins().Pins()
	r.Findings = slices.Concat(p.findings, p.unlockedRemotes(r.Origin.Pins))
	r.Kinds = p.kindsIn(r.Objects)
	if p.Recursive {
		err = p.describeCluster(ctx, r)
	} else {
		r.Gaps = p.expansion.ReleaseGaps()
	}
	if !p.Recursive && !p.InspectsReleases() {
		err = p.checkApplicable(objects.Drafts())
	}
	p.redactGaps(r.Gaps)
	if err == nil && p.mayBeUnstable() {
		r.secondRender, err = p.renderAgain(ctx)
	}
	if err == nil {
		r.Trace, err = p.traceSecrets(ctx, objects, withHelmReleases)
	}
	if err == nil {
		r.Origin.Kind, _, err = p.detect()
	}
	r.describeReleases(p.releases)
	return r, err
}

func withHelmReleases(p *pass, objects manifest.Batch) []manifest.Draft {
	return append(objects.Drafts(), p.expansion.Replaced...)
}

func (p *pass) kindsIn(objects manifest.Set) cluster.Kinds {
	crds := objects.Heads()
	kinds := cluster.Kinds{
		ClusterScoped: manifest.ScopesOf(crds, p.omittedCRDs()).ClusterKinds(),
		OmittedCRDs:   p.omittedCRDsFor(objects),
	}
	for _, crd := range crds {
		kinds.Defined = append(kinds.Defined, manifest.KindDefinedBy(crd.Fields))
	}
	return kinds
}

// describeCluster gives a result its units. A cluster that is published also gets their objects as they are built.
func (p *pass) describeCluster(ctx context.Context, r *result) error {
	outside, err := p.helm.Cluster()
	if err != nil {
		return err
	}
	r.Outside = manifest.Finish(outside)
	printed := flux.Printed{Objects: r.Objects, Replaced: r.Replaced}
	if p.isPublished() {
		printed.Built = manifest.Finish(p.expansion.Built())
	}
	description := p.expansion.Describe(printed)
	r.Units = description.Units
	r.Gaps = description.Gaps
	r.Bootstrap = description.Bootstrap
	if p.isPublished() {
		r.BuiltTrace, err = p.traceSecrets(ctx, nil, func(other *pass, _ manifest.Batch) []manifest.Draft {
			return other.expansion.Built()
		})
	}
	return err
}

// renderAgain returns the objects of a second render.
func (p *pass) renderAgain(ctx context.Context) (manifest.Set, error) {
	again := p.newPass(p.vault)
	again.helm.IsSecondRender = true
	again.helm.Generated = p.helm.Generated
	second, err := again.run(ctx)
	return second.Set(), err
}

func (r *result) describeReleases(releases []helm.Rendered) {
	origin := &r.Origin
	isListed := map[string]bool{}
	for _, release := range releases {
		c := release.Chart
		origin.Releases = append(origin.Releases, release.Fingerprint())
		origin.Prefixes = append(origin.Prefixes, release.Name+"-"+c.Name(), release.Name, c.Name())
		for _, hint := range release.Hints {
			origin.Hints = append(origin.Hints, cluster.Hint{Template: hint.Origin, Key: hint.Key, Value: hint.Value})
		}
		if key := fmt.Sprint(c.Digest, c.Pins()); !isListed[key] {
			isListed[key] = true
			origin.Charts = append(origin.Charts, cluster.Chart{Name: c.Name(), Version: c.Version(), Digest: c.Digest})

		}
	}
}

// finish adds what follows from the target and from the other renders, and so is not kept in the cache.
func (r *result) finish(t config.Target) *cluster.State {
	state := r.State
	state.Settings = Settings(t)
	state.Origin.Root = t.Root
	if state.Units == nil {
		state.Units = cluster.UnitsByOwner(cluster.Target, state.Objects)
	}
	if r.secondRender != nil {
		state.Unstable = verify.Differences(state.Objects, r.secondRender)
	}
	if state.HasPlaceholders {
		differences := verify.Differences(state.Objects, state.PlaceholderRender)
		state.Unchecked = slices.DeleteFunc(differences, func(field verify.SkippedField) bool {
			return slices.ContainsFunc(state.Unstable, field.Equal)
		})
	}
	return &state
}
