package fluxobjects

import (
	"cmp"
	"slices"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/fluxinstall"
	"gitops-build/internal/manifest"
)

// Switchover points a cluster's Kustomizations at the artifact that holds their directories, already built.
type Switchover struct {
	config.Flux
	// Source names the OCIRepository, and Folder gives a Kustomization's directory in its artifact.
	Source string
	Folder func(kustomization string) string
	// Sealed holds the objects that are encrypted when they are published.
	Sealed map[manifest.ID]bool
	// Instance is the FluxInstance whose sync makes the root, or nil.
	Instance *fluxinstall.Instance
}

// builtFields lists the fields of a spec whose work is done once its directory is built.
var builtFields = []string{"components", "ignoreMissingComponents", "patches", "images", "namePrefix", "nameSuffix", "buildMetadata"}

// Apply returns the objects to publish for the Kustomizations that are followed.
// Variables, common metadata and decryption are left for Flux.
func (s Switchover) Apply(followed []*cluster.Unit) manifest.Set {
	directories := map[*cluster.Unit]manifest.Set{}
	for _, unit := range followed {
		directories[unit] = slices.Clone(unit.Built)
	}
	for _, unit := range followed {
		if directories[unit.Parent] != nil {
			definition := unit.Parent.Built[unit.Position]
			directories[unit.Parent][unit.Position] = definition.With(s.redirect(definition.Fields(), unit))
		}
	}
	var published manifest.Set
	for _, unit := range followed {
		published = append(published, directories[unit]...)
	}
	for i, object := range published {
		if s.Instance != nil && object.ID == s.Instance.Holder {
			published[i] = object.With(s.withRootPatch(object.Fields(), followed[0]))
		}
	}
	return published
}

func (s Switchover) redirect(fields manifest.Map, k *cluster.Unit) manifest.Map {
	source := manifest.Map{"kind": sourcev1.OCIRepositoryKind, "name": s.Source}
	if k.ID.Namespace != s.FluxNamespace {
		source["namespace"] = s.FluxNamespace
	}
	manifest.Put(fields, source, "spec", "sourceRef")
	spec := manifest.GetMap(fields, "spec")
	spec["path"] = "./" + s.Folder(k.Name)
	for _, name := range builtFields {
		delete(spec, name)
	}
	// A replacement may have moved an object out of the target namespace, and a second build would move it back.
	isElsewhere := func(o manifest.Object) bool {
		return o.ID.Namespace != "" && o.ID.Namespace != k.Policy.TargetNamespace
	}
	if slices.ContainsFunc(k.Built, isElsewhere) {
		delete(spec, "targetNamespace")
	}
	isSealed := func(o manifest.Object) bool { return s.Sealed[o.ID] }
	if !k.Policy.HasDecryption && slices.ContainsFunc(k.Built, isSealed) {
		key := manifest.Map{"name": cmp.Or(s.DecryptionSecret, defaultDecryptionSecret)}
		spec["decryption"] = manifest.Map{"provider": "sops", "secretRef": key}
	}
	return fields
}

// RootToApply returns the published definition of a root that has a parent, for kubectl apply. That leaves the fields
// that another manager has set, so each list that the root has lost is given as empty.
func (s Switchover) RootToApply(root *cluster.Unit) manifest.Object {
	built := root.Parent.Built[root.Position]
	before := manifest.GetMap(built.Fields(), "spec")
	fields := s.redirect(built.Fields(), root)
	for _, name := range builtFields {
		if _, isList := before[name].([]any); isList {
			manifest.Put(fields, []any{}, "spec", name)
		}
	}
	return built.With(fields)
}
