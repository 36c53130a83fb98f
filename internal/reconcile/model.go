// Package reconcile is a small model of Flux's controllers. It tells who applies each object of a State, what must
// happen first, and what is deleted on the way from one State to another. It makes no findings.
package reconcile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/manifest"
)

// Model is the cluster that a State describes. It leaves out what goes to another cluster, and what Flux ignores.
// It is not safe for concurrent use.
type Model struct {
	*cluster.Index
	// Appliers has the root first.
	Appliers []*Applier
	// All holds the objects, with each HelmRelease beside those that it installs.
	All []*Object

	scopes      manifest.Scopes
	byID        map[manifest.ID][]*Object
	byKind      map[manifest.ID][]*Object
	defined     map[manifest.ID]*Applier
	byNamespace map[string][]*Object

	// The rest is filled in when it is first asked for.
	definitions   map[manifest.ID][]*Object
	workloads     map[string][]Workload
	labelled      map[podLabel][]Workload
	leastReplicas map[manifest.ID]int32
}

// The kinds that apply objects.
var (
	KustomizationKind = manifest.ID{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	HelmReleaseKind   = manifest.ID{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
)

// New builds the Model of a State. It reads the fields of an object only when they are asked for.
func New(x *cluster.Index) *Model {
	m := &Model{
		Index: x, scopes: manifest.ScopesIn(x.Kinds.ClusterScoped, x.Objects),
		byID: map[manifest.ID][]*Object{}, byKind: map[manifest.ID][]*Object{}, defined: map[manifest.ID]*Applier{},
		definitions: map[manifest.ID][]*Object{}, byNamespace: map[string][]*Object{},
		workloads: map[string][]Workload{}, labelled: map[podLabel][]Workload{},
	}
	root := m.newRoot()
	owned := map[string]manifest.Set{}
	installed := map[manifest.ID]manifest.Set{}
	for _, object := range slices.Concat(x.Objects, x.Installed()) {
		if release, _ := object.HelmRelease(); x.IsInstalledByHelm(object) && release != object.ID {
			installed[release] = append(installed[release], object)
		} else {
			owned[object.Owner] = append(owned[object.Owner], object)
		}
	}
	for i := 0; i < len(m.Appliers); i++ { //nolint:intrange // An applier's objects add more appliers to the list.
		a := m.Appliers[i]
		objects := owned[a.name()]
		switch {
		case a.IsRemote():
			continue
		case a.IsRelease():
			objects = installed[a.ID]
		case a == root && !m.IsCluster():
			objects = m.objectsOfPlainRoot(owned)
		}
		for _, object := range objects {
			m.add(a, object)
		}
	}
	return m
}

// IsCluster reports whether the State has Flux's Kustomizations, and not just what one of them applies.
func (m *Model) IsCluster() bool { return m.Appliers[0].ID != manifest.ID{} }

// newRoot finds the Kustomization that Flux starts from. In a cluster's artifact, that is the first directory
// which no other defines.
func (m *Model) newRoot() *Applier {
	root := &Applier{ID: m.Root().ID, model: m}
	for _, directory := range m.UnitsOf(cluster.Directory) {
		namespace, name, _ := strings.Cut(directory.Name, "/")
		id := KustomizationKind
		id.Namespace = namespace
		id.Name = name
		isChild := func(o manifest.Object) bool { return o.Owner != directory.Name }
		if root.ID == (manifest.ID{}) && !slices.ContainsFunc(m.Find(id), isChild) {
			root.ID = id
		}
	}
	m.Appliers = []*Applier{root}
	m.defined[root.ID] = root
	return root
}

// objectsOfPlainRoot joins the stages of a plain target.
func (*Model) objectsOfPlainRoot(owned map[string]manifest.Set) manifest.Set {
	var objects manifest.Set
	for _, owner := range slices.Sorted(maps.Keys(owned)) {
		objects = append(objects, owned[owner]...)
	}
	return objects
}

func (m *Model) add(owner *Applier, object manifest.Object) {
	if !owner.IsRelease() && cluster.IsSkipped(object) {
		owner.Skipped = append(owner.Skipped, m.scopes.Identity(object.ID))
		return
	}
	o := &Object{Object: object, Key: m.scopes.Identity(object.ID), By: owner}
	owner.Objects = append(owner.Objects, o)
	m.All = append(m.All, o)
	m.byID[o.Key] = append(m.byID[o.Key], o)
	m.byNamespace[o.Key.Namespace] = append(m.byNamespace[o.Key.Namespace], o)
	kind := o.Key.GroupKind()
	m.byKind[kind] = append(m.byKind[kind], o)
	if kind != HelmReleaseKind && kind != KustomizationKind {
		return
	}
	if m.defined[o.Key] == nil {
		m.defined[o.Key] = &Applier{ID: o.Key, Parent: owner, model: m}
		m.Appliers = append(m.Appliers, m.defined[o.Key])
	}
	m.defined[o.Key].Definition = cmp.Or(m.defined[o.Key].Definition, o)
}
