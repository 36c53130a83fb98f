package reconcile

import (
	"k8s.io/apimachinery/pkg/runtime"

	"gitops-build/internal/cluster"
	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
)

// Object is an object in a Model. What its methods return is shared, and must not be changed.
type Object struct {
	manifest.Object
	// Key is its ID, without a namespace if its kind has none.
	Key manifest.ID
	// By is nil for an object of --with-objects.
	By *Applier

	fields    manifest.Map
	typed     runtime.Object
	isDecoded bool
}

// Map returns the object's fields. A CRD has its schemas left out.
func (o *Object) Map() manifest.Map {
	switch {
	case o.fields != nil:
	case o.ID.IsCRD():
		short, _ := manifest.Document{Text: o.YAML}.CutSchemas()
		o.fields = manifest.Object{YAML: short.Text}.Fields()
	default:
		o.fields = o.Fields()
	}
	return o.fields
}

// Spec returns the object's spec, or nil.
func (o *Object) Spec() manifest.Map { return manifest.GetMap(o.Map(), "spec") }

// Typed returns the object with the API server's defaults, or nil if it is not of a built-in kind, or does not fit it.
func (o *Object) Typed() runtime.Object {
	if !o.isDecoded && kubeapi.IsBuiltIn(o.ID.Group) && !o.ID.IsCRD() {
		o.typed = kubeapi.Decode(o.Map())
		o.isDecoded = true
	}
	return o.typed
}

// DefinedKind returns the group and the kind that a CRD defines.
func (o *Object) DefinedKind() manifest.ID { return manifest.KindDefinedBy(o.Head().Fields) }

// IsHook reports whether Helm runs the object as a hook, and so does not keep it as a part of the release.
func (o *Object) IsHook() bool { return o.By.IsRelease() && len(o.Hook()) > 0 }

// With is a typed object, and the Object that it is from.
type With[T runtime.Object] struct {
	*Object
	Value T
}

// TypedOf returns the objects of a built-in kind that fit its type, with those of --with-objects.
func TypedOf[T runtime.Object](m *Model, group, kind string) []With[T] {
	var found []With[T]
	for _, o := range m.WithOutside(group, kind) {
		if value, fits := o.Typed().(T); fits {
			found = append(found, With[T]{o, value})
		}
	}
	return found
}

// Applies returns the Kustomization or HelmRelease that the object defines, or nil.
func (o *Object) Applies() *Applier { return o.By.model.Applier(o.Key) }

// IsSameAs reports whether another object has the same identity.
func (o *Object) IsSameAs(other *Object) bool { return o.Key == other.Key }

// IsKeptUpToDate is false for an object that its applier only creates, and never changes in place.
func (o *Object) IsKeptUpToDate() bool {
	if o.By.IsRelease() {
		return !o.NoPrune && !o.IsHook()
	}
	return !cluster.IsOnlyCreated(o.Object)
}
