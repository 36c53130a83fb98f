package reconcile

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"gitops-build/internal/manifest"
)

// Copies returns the objects that have an identity. There are several if more than one applier has it.
func (m *Model) Copies(id manifest.ID) []*Object { return m.byID[m.scopes.Identity(id)] }

// Object returns the first of Copies, or nil.
func (m *Model) Object(id manifest.ID) *Object {
	if copies := m.Copies(id); len(copies) > 0 {
		return copies[0]
	}
	return nil
}

// OfKind returns the objects of one kind.
func (m *Model) OfKind(group, kind string) []*Object {
	return m.byKind[manifest.ID{Group: group, Kind: kind}]
}

// In returns the objects of a namespace.
func (m *Model) In(namespace string) []*Object { return m.byNamespace[namespace] }

// Namespace returns the Namespace of a name as the cluster has it, or nil if it is not known.
func (m *Model) Namespace(name string) *Object {
	id := manifest.ID{Kind: "Namespace", Name: name}
	copies := m.Copies(id)
	if i := slices.IndexFunc(copies, (*Object).IsKeptUpToDate); len(copies) > 0 {
		return copies[max(i, 0)]
	}
	if outside := m.Find(id); m.IsOutside(id) {
		return &Object{Object: outside[len(outside)-1], Key: id}
	}
	return nil
}

// WithOutside is OfKind, followed by the objects of --with-objects that the repository does not define.
func (m *Model) WithOutside(group, kind string) []*Object {
	objects := slices.Clip(m.OfKind(group, kind))
	for _, object := range m.Outside {
		if object.ID.Group == group && object.ID.Kind == kind && m.Object(object.ID) == nil {
			objects = append(objects, &Object{Object: object, Key: m.scopes.Identity(object.ID)})
		}
	}
	return objects
}

// Applier returns the Kustomization or HelmRelease that has an identity, or nil.
func (m *Model) Applier(id manifest.ID) *Applier { return m.defined[id] }

// IsNamespaced reports whether the objects of a kind have a namespace. An unknown kind counts as having one.
func (m *Model) IsNamespaced(id manifest.ID) bool { return m.scopes.Namespaced(id) }

// Definitions returns the CRDs of a kind.
func (m *Model) Definitions(kind manifest.ID) []*Object {
	kind = kind.GroupKind()
	found, isKnown := m.definitions[kind]
	if isKnown {
		return found
	}
	for _, crd := range m.OfKind("apiextensions.k8s.io", "CustomResourceDefinition") {
		if _, group, _ := strings.Cut(crd.ID.Name, "."); group == kind.Group && crd.DefinedKind() == kind {
			found = append(found, crd)
		}
	}
	m.definitions[kind] = found
	return found
}

// MayHaveMoreIn reports whether a namespace may have objects that Flux ignores, or that come from an applier whose
// objects are not known.
func (m *Model) MayHaveMoreIn(namespace string) bool {
	isHere := func(id manifest.ID) bool { return id.Namespace == namespace }
	return !m.IsCluster() || slices.ContainsFunc(m.Appliers, func(a *Applier) bool {
		return a.TargetNamespace() == namespace && !a.IsKnown() && !a.IsRemote() ||
			slices.ContainsFunc(a.Skipped, isHere)
	})
}

// Has reports whether the repository provides what a Wait needs.
func (m *Model) Has(needed manifest.ID) bool {
	if needed.Name == "" {
		return len(m.Definitions(needed)) > 0
	}
	return m.Object(needed) != nil || m.madeSecrets()[needed] != nil
}

// ResourceOf returns the plural name under which the API serves a kind. Without the kind's CRD, it is a guess.
func (m *Model) ResourceOf(kind manifest.ID) string {
	if crds := m.Definitions(kind); len(crds) > 0 {
		return manifest.GetString(crds[0].Spec(), "names", "plural")
	}
	if strings.HasSuffix(kind.Kind, "ay") {
		return strings.ToLower(kind.Kind) + "s"
	}
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind.Kind})
	return plural.Resource
}
