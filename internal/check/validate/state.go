package validate

import (
	"slices"

	"github.com/Masterminds/semver/v3"

	"gitops-build/internal/cluster"
	"gitops-build/internal/fluxinstall"
	"gitops-build/internal/manifest"
)

// ClusterOf describes the cluster that a State goes to. otherCRDs holds those of the run's other targets.
func ClusterOf(index *cluster.Index, otherCRDs manifest.Set) Cluster {
	given := index.Settings
	return Cluster{
		Index: index, ChartCRDs: parseCRDs(index.Kinds.OmittedCRDs), OtherCRDs: otherCRDs,
		Settings: Settings{
			Minor: MinorOf(given.KubeVersion), APIVersions: given.APIVersions,
			TargetNamespace: given.TargetNamespace, FluxNamespace: given.FluxNamespace,
			LocalSources: given.LocalSources, UnknownVariables: unknownVariables(index.State),
			LeavesVariables: index.Root().Kind != cluster.Kustomization,
			FluxVersion:     func() fluxinstall.Version { return index.Flux().Version },
		},
	}
}

// MinorOf returns the minor number of a Kubernetes version, or 0 if there is none.
func MinorOf(version string) int {
	parsed, err := semver.NewVersion(version)
	if err != nil {
		return 0
	}
	return int(parsed.Minor())
}

// parseCRDs skips a text that is broken, as Helm does with the CRDs that it leaves out.
// Its kind is then reported as unknown.
func parseCRDs(texts [][]byte) manifest.Set {
	var crds manifest.Set
	for _, text := range texts {
		outline, _ := manifest.Document{Text: text}.Outline()
		crds = append(crds, manifest.Finish(outline.Drafts)...)
	}
	return crds
}

func unknownVariables(state *cluster.State) []string {
	var names []string
	for _, gap := range state.GapsOf(cluster.UnknownVariable) {
		names = append(names, gap.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
