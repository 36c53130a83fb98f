package render

import (
	"context"
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/memo"
	"gitops-build/internal/render/helm"
)

// Side is one side of a change: a Plan, and the State that its Expand has given.
type Side struct {
	*Plan
	*cluster.State
}

// UnusedValues reports the values that a change leaves without an effect on their charts.
func UnusedValues(ctx context.Context, before, after Side) (finding.List, error) {
	isOld := map[string]bool{}
	for _, release := range before.Origin.Releases {
		isOld[release] = true
	}
	if !slices.ContainsFunc(after.Origin.Releases, func(release string) bool { return !isOld[release] }) {
		return nil, nil
	}
	earlier, err := before.releases(ctx)
	if err != nil {
		return nil, err
	}
	releases, err := after.releases(ctx)
	predecessors := map[string]*helm.Rendered{}
	for i := range slices.Backward(earlier) {
		predecessors[earlier[i].Lineage()] = &earlier[i]
	}
	findings := make([]finding.List, len(releases))
	isBaseWhole := !before.HasFailedUnit()
	memo.Each(len(releases), func(i int) {
		// If a release has not rendered at the base, it is not known which of its values are new.
		if predecessor := predecessors[releases[i].Lineage()]; predecessor != nil || isBaseWhole {
			findings[i] = after.job.units.unusedValues(ctx, releases[i], predecessor)
		}
	})
	return slices.Concat(findings...), err
}

// storedFindings is the entry that holds the findings about a release's values.
type storedFindings struct{ finding.List }

func (*storedFindings) Blobs() []*[]byte { return nil }

// unusedValues tries the values of a release once for all the clusters that have it. earlier may be nil.
func (c *UnitCache) unusedValues(ctx context.Context, release helm.Rendered, earlier *helm.Rendered) finding.List {
	earlierKey := "none"
	if earlier != nil {
		earlierKey = earlier.CacheKey
	}
	if release.CacheKey == "" || earlierKey == "" || earlierKey == release.CacheKey || release.IsPartial {
		return release.UnusedValues(ctx, earlier)
	}
	return c.unused.Do("unused "+release.CacheKey+earlierKey, func() (*storedFindings, bool) {
		return &storedFindings{release.UnusedValues(ctx, earlier)}, ctx.Err() == nil
	}).List
}

// releases renders the target again if the cache has given its State, since that keeps no release.
func (s Side) releases(ctx context.Context) ([]helm.Rendered, error) {
	switch {
	case len(s.Origin.Releases) == 0:
		return nil, nil
	case s.first != nil:
		return s.first.releases, nil
	}
	again := s.job.firstPass()
	if _, err := again.run(ctx); err != nil {
		return nil, again.redact(err)
	}
	return again.releases, nil
}
