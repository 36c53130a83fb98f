package flux

import (
	"cmp"
	"reflect"
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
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

// isPrivate reports whether a decrypted value may come from the object.
func (o *appliedObject) isPrivate() bool { return o.owner == nil || isPrivate(o.Draft) }

func isPrivate(draft manifest.Draft) bool { return draft.IsPrivate || secret.HasMetadata(draft.Fields) }

// hasPlaceholder reports whether the object holds a variable whose value is not known.
func (o *appliedObject) hasPlaceholder() bool {
	return o.owner != nil && o.owner.hasPlaceholderIn(o.Fields)
}

// objectIndex holds objects that are still being rendered, by their own identity and by that of the Secret that a
// controller makes from them.
type objectIndex map[manifest.ID]*appliedObject

// add keeps the first owner of an object. What the repository applies replaces what was exported from the cluster.
func (x objectIndex) add(draft manifest.Draft, owner *unit) {
	object := &appliedObject{draft, owner}
	if cluster.IsForSecret(draft.ID()) {
		made := cluster.SecretMadeFor(draft.Fields).ID
		x[made] = cmp.Or(x[made], object)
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

// ofKind returns the objects of a group and a kind, sorted by namespace and name.
func (x objectIndex) ofKind(kind manifest.ID) []*appliedObject {
	var found []*appliedObject
	for id, object := range x {
		if id.GroupKind() == kind {
			found = append(found, object)
		}
	}
	slices.SortFunc(found, func(a, b *appliedObject) int { return cmp.Compare(a.ID().String(), b.ID().String()) })
	return found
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
	if r.start.source != nil {
		index.add(r.start.source.Draft, r.start.source.owner)
	}
	for _, u := range r.units {
		for _, draft := range u.objects {
			index.add(draft, u)
		}
	}
	return index
}
