// Package reconcile is a small model of Flux's controllers. It tells who applies each object of a State, what must
// happen first, and what is deleted on the way from one State to another. It makes no findings.
package reconcile

import (
	"cmp"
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
		byID: make(map[manifest.ID][]*Object, len(x.Objects)+len(x.Replaced)), byKind: map[manifest.ID][]*Object{},
		defined:     make(map[manifest.ID]*Applier, len(x.Units)),
		definitions: map[manifest.ID][]*Object{}, byNamespace: map[string][]*Object{},
		workloads: map[string][]Workload{}, labelled: map[podLabel][]Workload{},
	}
	m.addRoot()
	byApplier := m.appliedByLabels
	if x.Root().Kind == cluster.Kustomization {
		byApplier = m.appliedByUnits
	}
	applied := byApplier()
	for i := 0; i < len(m.Appliers); i++ { //nolint:intrange // An applier's objects add more appliers to the list.
		if a := m.Appliers[i]; !a.IsRemote() {
			for _, object := range applied[a.ID] {
				m.add(a, object)
			}
		}
	}
	return m
}

// appliedByUnits returns the objects of each applier, for a cluster that has been rendered.
func (m *Model) appliedByUnits() map[manifest.ID]manifest.Set {
	applied := map[manifest.ID]manifest.Set{}
	for _, unit := range m.Units {
		if !unit.IsInOtherCluster() {
			applied[unit.ID] = unit.Applied
		}
	}
	return applied
}

// appliedByLabels does the same for a plain target, whose stages count as one, and for an artifact.
func (m *Model) appliedByLabels() map[manifest.ID]manifest.Set {
	applied := map[manifest.ID]manifest.Set{}
	for _, object := range slices.Concat(m.Objects, m.Installed()) {
		var owner manifest.ID
		if m.IsCluster() {
			owner = applierNamed(object.Owner)
		}
		if m.IsInstalledByHelm(object) && object.ID.GroupKind() != HelmReleaseKind {
			owner, _ = object.HelmRelease()
		}
		applied[owner] = append(applied[owner], object)
	}
	return applied
}

// applierNamed returns the identity behind the Owner of an object.
func applierNamed(owner string) manifest.ID {
	id := KustomizationKind
	owner, isResourceSet := manifest.ResourceSetOf(owner)
	if isResourceSet {
		id = manifest.ResourceSetKind
	}
	id.Namespace, id.Name, _ = strings.Cut(owner, "/")
	return id
}

// IsCluster reports whether the State has Flux's Kustomizations, and not just what one of them applies.
func (m *Model) IsCluster() bool { return m.Appliers[0].ID != manifest.ID{} }

// addRoot finds the Kustomization that Flux starts from. In a cluster's artifact, that is the first directory
// which no other defines.
func (m *Model) addRoot() {
	root := &Applier{ID: m.Root().ID, model: m}
	for _, directory := range m.UnitsOf(cluster.Directory) {
		id := applierNamed(directory.Name)
		isChild := func(o manifest.Object) bool { return o.Owner != directory.Name }
		if root.ID == (manifest.ID{}) && !slices.ContainsFunc(m.Find(id), isChild) {
			root.ID = id
		}
	}
	m.Appliers = []*Applier{root}
	m.defined[root.ID] = root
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
	if kind != HelmReleaseKind && kind != KustomizationKind && kind != manifest.ResourceSetKind {
		return
	}
	if m.defined[o.Key] == nil {
		m.defined[o.Key] = &Applier{ID: o.Key, Parent: owner, model: m}
		m.Appliers = append(m.Appliers, m.defined[o.Key])
	}
	m.defined[o.Key].Definition = cmp.Or(m.defined[o.Key].Definition, o)
}
