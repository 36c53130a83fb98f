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

// PolicyOf returns what the fields of a Kustomization or a ResourceSet say of applying and deleting its objects.
func PolicyOf(definition manifest.Map) Policy {
	if draft := (manifest.Draft{Fields: definition}); draft.ID().GroupKind() == manifest.ResourceSetKind {
		// It has no such fields. It always prunes, and is suspended by an annotation.
		return Policy{Prunes: true, IsSuspended: draft.Annotation(manifest.OperatorPrefix+"reconcile") == "disabled"}
	}
	spec := manifest.GetMap(definition, "spec")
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
	hasForcingUnit := slices.ContainsFunc(x.appliers(), func(unit *Unit) bool {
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
