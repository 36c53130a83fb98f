package fluxobjects

import (
	"cmp"
	"slices"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/config"
	"gitops-build/internal/manifest"
)

// Kustomization describes one Flux Kustomization of a cluster.
type Kustomization struct {
	ID manifest.ID
	// Name is "namespace/name". Parent names the Kustomization that applies this one, or is empty.
	Name, Parent string
	// Index is where it is defined among the cluster's built objects, or -1.
	Index      int
	IsFollowed bool
	// Prunes is true if Flux deletes an object that leaves it, and Orphans if its objects outlive it.
	Prunes, Orphans             bool
	HasDecryption, HasPostBuild bool
	TargetNamespace             string
}

// Switchover points a cluster's Kustomizations at the artifact that holds their directories, already built.
type Switchover struct {
	config.Flux
	// Source names the OCIRepository, and Folder gives a Kustomization's directory in its artifact.
	Source string
	Folder func(kustomization string) string
	// Sealed holds the objects that are encrypted when they are published.
	Sealed map[manifest.ID]bool
}

// builtFields lists the fields of a spec whose work is done once its directory is built.
var builtFields = []string{"components", "ignoreMissingComponents", "patches", "images", "namePrefix", "nameSuffix", "buildMetadata"}

// Apply returns the objects to publish. Variables, common metadata and decryption are left for Flux.
func (s Switchover) Apply(built manifest.Set, kustomizations []Kustomization) manifest.Set {
	published, folders := slices.Clone(built), map[string]manifest.Set{}
	for _, object := range built {
		folders[object.Owner] = append(folders[object.Owner], object)
	}
	for _, k := range kustomizations {
		if k.IsFollowed && k.Index >= 0 {
			published[k.Index] = built[k.Index].With(s.redirect(built[k.Index].Fields(), k, folders[k.Name]))
		}
	}
	return published
}

func (s Switchover) redirect(fields manifest.Map, k Kustomization, objects manifest.Set) manifest.Map {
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
	if slices.ContainsFunc(objects, func(o manifest.Object) bool { return o.ID.Namespace != "" && o.ID.Namespace != k.TargetNamespace }) {
		delete(spec, "targetNamespace")
	}
	if !k.HasDecryption && slices.ContainsFunc(objects, func(o manifest.Object) bool { return s.Sealed[o.ID] }) {
		spec["decryption"] = manifest.Map{"provider": "sops", "secretRef": manifest.Map{"name": cmp.Or(s.DecryptionSecret, defaultDecryptionSecret)}}
	}
	return fields
}

// RootToApply returns a published root for kubectl apply. That leaves the fields that another manager
// has set, so each list that the root has lost is given as empty.
func RootToApply(built, published manifest.Object) manifest.Object {
	before, fields := manifest.GetMap(built.Fields(), "spec"), published.Fields()
	for _, name := range builtFields {
		if _, isList := before[name].([]any); isList {
			manifest.Put(fields, []any{}, "spec", name)
		}
	}
	return published.With(fields)
}
