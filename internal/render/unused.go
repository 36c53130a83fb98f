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
	isNew := func(release string) bool { return !slices.Contains(before.Origin.Releases, release) }
	if !slices.ContainsFunc(after.Origin.Releases, isNew) {
		return nil, nil
	}
	earlier, err := before.releases(ctx)
	if err != nil {
		return nil, err
	}
	releases, err := after.releases(ctx)
	findings := make([]finding.List, len(releases))
	memo.Each(len(releases), func(i int) {
		var predecessor *helm.Rendered
		if at := slices.IndexFunc(earlier, releases[i].IsSuccessorOf); at >= 0 {
			predecessor = &earlier[at]
		}
		// If a release has not rendered at the base, it is not known which of its values are new.
		if predecessor != nil || !before.HasFailedUnit() {
			findings[i] = releases[i].UnusedValues(ctx, predecessor)
		}
	})
	return slices.Concat(findings...), err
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
