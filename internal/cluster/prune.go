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

// IsSkipped reports whether an object asks Flux neither to apply it nor to delete it.
func IsSkipped(object manifest.Object) bool {
	isIgnored := strings.EqualFold(object.FluxSetting("ssa"), "Ignore")
	return isIgnored || strings.EqualFold(object.FluxSetting("reconcile"), "disabled")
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
	return strings.EqualFold(object.FluxSetting("ssa"), "IfNotPresent") || IsSkipped(object)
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
