package flux

import (
	"cmp"
	"reflect"
	"slices"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/cluster"
	"gitops-build/internal/manifest"
)

// appliedObject is an object of the cluster, and the unit that applies it. That is nil for one of --with-objects.
type appliedObject struct {
	manifest.Draft
	owner *unit
}

func (o *appliedObject) equal(other *appliedObject) bool {
	if o == nil || other == nil {
		return o == other
	}
	return o == other || reflect.DeepEqual(o.Fields, other.Fields)
}

// hasPlaceholder reports whether the object holds a variable whose value is not known.
func (o *appliedObject) hasPlaceholder() bool {
	return o.owner != nil && o.owner.hasPlaceholderIn(o.Fields)
}

// objectIndex holds objects that are still being rendered, by their own identity and by that of each object that a
// controller makes from them.
type objectIndex map[manifest.ID]*appliedObject

// add keeps the first owner of an object. What the repository applies replaces what was exported from the cluster.
func (x objectIndex) add(draft manifest.Draft, owner *unit) {
	object := &appliedObject{draft, owner}
	for _, id := range madeBy(draft) {
		if x[id] == nil {
			x[id] = object
		}
	}
	id := draft.ID()
	if known := x[id]; known == nil || known.owner == nil || known.ID() != id {
		x[id] = object
	}
}

// exact returns the object that has an identity itself, or nil.
func (x objectIndex) exact(id manifest.ID) *appliedObject {
	if object := x[id]; object != nil && object.ID() == id {
		return object
	}
	return nil
}

// find is exact, but also takes an object without a namespace, which Flux's targetNamespace would give it.
func (x objectIndex) find(id manifest.ID) *appliedObject {
	return cmp.Or(x.exact(id), x.exact(manifest.ID{Group: id.Group, Kind: id.Kind, Name: id.Name}))
}

func (r *round) indexEverything() objectIndex {
	index := objectIndex{}
	for _, draft := range slices.Backward(r.Outside) {
		index.add(draft, nil)
	}
	for _, u := range r.units {
		for _, draft := range u.objects {
			index.add(draft, u)
		}
	}
	return index
}

// madeBy returns the sources and Secrets that a controller makes from an object.
func madeBy(draft manifest.Draft) []manifest.ID {
	id := draft.ID()
	switch {
	case cluster.IsForSecret(id):
		return []manifest.ID{cluster.SecretMadeFor(draft.Fields).ID}
	case id.Kind == artifactGeneratorKind:
		var made []manifest.ID
		for _, artifact := range manifest.GetMaps(draft.Fields, "spec", "artifacts") {
			name := manifest.GetString(artifact, "name")
			made = append(made, sourceID(sourcev1.ExternalArtifactKind, id.Namespace, name))
		}
		return made
	}
	return nil
}
