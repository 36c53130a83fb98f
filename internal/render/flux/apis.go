package flux

import (
	"context"
	"maps"
	"slices"

	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/render/helm"
)

// APIs returns what the CRDs of the Plan serve, as a chart's .Capabilities gives it.
func (p Plan) APIs() []string {
	var apis []string
	for _, u := range p.round.units {
		if !u.isRemote {
			apis = append(apis, helm.APIsOf(u.objects)...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(apis)))
}

// offerAPIs renders each release again that asks for an API which the cluster turns out to have. The first render goes
// without them, since most charts ask for none, and since some of them come from the other releases.
func (r *round) offerAPIs(ctx context.Context, releases, skipped []*release) {
	if !slices.ContainsFunc(releases, (*release).mayNeedAPIs) {
		return
	}
	given := Plan{r}.APIs()
	for _, crd := range crdsOf(ctx, skipped) {
		outline, _ := manifest.Document{Text: crd}.Outline() // Helm does not parse a CRD that it leaves out either.
		given = append(given, helm.APIsOf(outline.Drafts)...)
	}
	for range maxRounds {
		served := slices.Sorted(maps.Keys(servedAPIs(given, releases)))
		var again []*release
		for _, release := range releases {
			if release.takeAPIs(served) {
				again = append(again, release)
			}
		}
		if len(again) == 0 {
			return
		}
		installEach(ctx, again)
	}
}

// servedAPIs returns some APIs, and those of the releases, as a set.
func servedAPIs(given []string, releases []*release) map[string]bool {
	apis := map[string]bool{}
	for _, api := range given {
		apis[api] = true
	}
	for _, release := range releases {
		for _, api := range release.ServedAPIs {
			apis[api] = true
		}
	}
	return apis
}

// mayNeedAPIs reports whether the release may render otherwise if the cluster serves more.
func (r *release) mayNeedAPIs() bool {
	return !r.isRemote && (r.hasFailedInChart || r.ListsAPIs || len(r.MissingAPIs) > 0)
}

// takeAPIs gives the release the cluster's APIs, which are sorted, and reports whether it must be rendered again.
func (r *release) takeAPIs(served []string) bool {
	isServed := func(api string) bool {
		_, isFound := slices.BinarySearch(served, api)
		return isFound
	}
	if !r.mayNeedAPIs() || !r.hasFailedInChart && !r.ListsAPIs && !slices.ContainsFunc(r.MissingAPIs, isServed) {
		return false
	}
	// A chart that makes a CRD only if the cluster lacks it would otherwise lose that CRD.
	offered := slices.DeleteFunc(slices.Clone(served), func(api string) bool {
		return slices.Contains(r.TemplatedAPIs, api)
	})
	wanted := slices.DeleteFunc(slices.Clone(r.MissingAPIs), func(api string) bool {
		return !slices.Contains(offered, api)
	})
	if len(wanted) == 0 && !r.hasFailedInChart && !r.ListsAPIs || len(offered) <= len(r.clusterAPIs) {
		return false
	}
	r.clusterAPIs = offered
	r.chart.ProbedAPIs = append(r.chart.ProbedAPIs, wanted...)
	if r.ListsAPIs {
		r.chart.ProbedAPIs = offered
	}
	return true
}

// noteAPIs records what a render of the release has asked for, and what it serves.
func (r *release) noteAPIs(rendered helm.Rendered) {
	r.MissingAPIs = rendered.MissingAPIs
	r.ListsAPIs = rendered.ListsAPIs()
	if r.isRemote {
		return
	}
	for _, document := range rendered.Documents {
		apis := helm.APIsOf(document.Drafts)
		r.ServedAPIs = append(r.ServedAPIs, apis...)
		if !document.FromCRDs {
			r.TemplatedAPIs = append(r.TemplatedAPIs, apis...)
		}
	}
}

// crdsOf returns the text of each CRD that some releases install. One that fails gives none, and the kinds that it
// would define then count as not validated.
func crdsOf(ctx context.Context, releases []*release) [][]byte {
	crds := make([][][]byte, len(releases))
	memo.Each(len(releases), func(i int) {
		r := releases[i]
		if request, err := r.request(ctx); err == nil && !r.isRemote {
			crds[i] = r.helm.CRDs(ctx, request)
		}
	})
	return slices.Concat(crds...)
}

// CRDsOfSkipped returns the text of each CRD of the HelmReleases that were not expanded, since they are unchanged.
func (e Expansion) CRDsOfSkipped(ctx context.Context) [][]byte { return crdsOf(ctx, e.skipped) }
