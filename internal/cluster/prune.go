package cluster

import (
	"slices"
	"strings"

	"gitops-build/internal/manifest"
)

// IsPruneDisabled reports whether an object asks Flux never to delete it.
func IsPruneDisabled(object manifest.Object) bool {
	return strings.EqualFold(object.FluxSetting("prune"), "disabled")
}

// PolicyOf returns what the fields of a Flux Kustomization say of applying and deleting its objects.
func PolicyOf(kustomization manifest.Map) Policy {
	spec := manifest.GetMap(kustomization, "spec")
	policy := Policy{Prunes: spec["prune"] != false, Forces: spec["force"] == true}
	policy.IsSuspended = spec["suspend"] == true
	switch manifest.GetString(spec, "deletionPolicy") {
	case "Orphan":
		policy.Orphans = true
	case "", "MirrorPrune":
		policy.Orphans = !policy.Prunes
	}
	return policy
}

// Outlives returns a test of whether Flux leaves an object of before in the cluster when after no longer has it.
func Outlives(before, after *Index) func(manifest.Object) bool {
	keeps := byKustomization(before, after,
		func(remaining *Unit) bool { return !remaining.Policy.Prunes },
		func(removed *Unit) bool { return removed.Policy.Orphans || removed.Policy.IsSuspended })
	isKeptByFlux := func(object manifest.Object) bool {
		isUnpruned := before.Settings.KeepsRemoved && after.Settings.KeepsRemoved && after.Root().Kind != Kustomization
		return isUnpruned || keeps[object.Owner] || IsPruneDisabled(object)
	}
	return func(object manifest.Object) bool {
		if !before.IsInstalledByHelm(object) {
			return object.NoPrune || isKeptByFlux(object)
		}
		release, _ := object.HelmRelease()
		isOrphaned := len(after.Find(release)) == 0 && slices.ContainsFunc(before.Find(release), isKeptByFlux)
		return isOrphaned || isKeptByHelm(object)
	}
}

func isKeptByHelm(object manifest.Object) bool {
	policy := strings.TrimSpace(object.Annotation("helm.sh/resource-policy"))
	return object.NoPrune || len(object.Hook()) > 0 || strings.EqualFold(policy, "keep")
}

// Recreates reports whether an object is deleted and created again if it cannot be changed in place.
func (x *Index) Recreates(object manifest.Object) bool {
	if x.IsInstalledByHelm(object) {
		return len(object.Hook()) > 0
	}
	hasForcingUnit := slices.ContainsFunc(x.kustomizations(), func(unit *Unit) bool {
		return unit.Name == object.Owner && unit.Policy.Forces
	})
	return hasForcingUnit || strings.EqualFold(object.FluxSetting("force"), "enabled")
}

// IsOnlyCreated reports whether an object asks Flux to leave it alone once it exists.
func IsOnlyCreated(object manifest.Object) bool {
	setting := object.FluxSetting("ssa")
	return strings.EqualFold(setting, "IfNotPresent") || strings.EqualFold(setting, "Ignore")
}

// storedKustomizations returns a unit for each Kustomization in a cluster's artifact, with only its name and policy.
func storedKustomizations(objects manifest.Set) []*Unit {
	var units []*Unit
	for _, object := range objects {
		if id := object.ID; id.Kind == string(Kustomization) && id.Group == "kustomize.toolkit.fluxcd.io" {
			units = append(units, &Unit{
				ID: id, Name: id.Namespace + "/" + id.Name, Parent: &Unit{Name: object.Owner},
				Policy: PolicyOf(object.Fields()),
			})
		}
	}
	return units
}

// byKustomization answers a question about each Kustomization of two States, by its name. For one that is removed,
// the answer is also true if its parent's is, since the parent decides whether Flux deletes it at all.
func byKustomization(before, after *Index, ifRemaining, ifRemoved func(*Unit) bool) map[string]bool {
	answers := map[string]bool{}
	for _, unit := range after.kustomizations() {
		// One for another cluster counts only if this cluster has none of its name.
		if !unit.IsInOtherCluster() || after.Unit(unit.ID) == nil {
			answers[unit.Name] = ifRemaining(unit)
		}
	}
	for _, unit := range before.kustomizations() {
		if _, remains := answers[unit.Name]; !remains && !unit.IsInOtherCluster() {
			answers[unit.Name] = ifRemoved(unit) || unit.Parent != nil && answers[unit.Parent.Name]
		}
	}
	return answers
}
