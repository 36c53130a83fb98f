package cluster

import (
	"strings"

	"gitops-build/internal/manifest"
)

// IsPruneDisabled reports whether an object asks Flux never to delete it.
func IsPruneDisabled(object manifest.Object) bool {
	return strings.EqualFold(object.FluxSetting("prune"), "disabled")
}

// Outlives returns a test of whether Flux leaves an object of before in the cluster when after no longer has it.
func Outlives(before, after *Index) func(manifest.Object) bool {
	keeps := byKustomization(before, after,
		func(remaining *Unit) bool { return !remaining.Policy.Prunes },
		func(removed *Unit) bool { return removed.Policy.Orphans })
	return func(object manifest.Object) bool {
		// Helm removes an object of a release, whatever Flux prunes.
		if _, hasRelease := object.HelmRelease(); hasRelease || object.Owner == "" {
			return false
		}
		return keeps[object.Owner] || IsPruneDisabled(object)
	}
}

// byKustomization answers a question about each Kustomization of two States, by its name. For one that is removed,
// the answer is also true if its parent's is, since the parent decides whether Flux deletes it at all.
func byKustomization(before, after *Index, ifRemaining, ifRemoved func(*Unit) bool) map[string]bool {
	answers := map[string]bool{}
	for _, unit := range after.UnitsOf(Kustomization) {
		// One for another cluster counts only if this cluster has none of its name.
		if !unit.IsInOtherCluster() || after.Unit(unit.ID) == nil {
			answers[unit.Name] = ifRemaining(unit)
		}
	}
	for _, unit := range before.UnitsOf(Kustomization) {
		if _, remains := answers[unit.Name]; !remains && !unit.IsInOtherCluster() {
			answers[unit.Name] = ifRemoved(unit) || unit.Parent != nil && answers[unit.Parent.Name]
		}
	}
	return answers
}
