package cluster

import (
	"slices"
	"sync"

	"gitops-build/internal/fluxinstall"
	"gitops-build/internal/manifest"
)

// Index answers questions about a State. It is safe for concurrent use.
type Index struct {
	*State
	// owners holds the units by the Owner of their objects, and defined by their IDs.
	// Neither has those that the Flux of another cluster reconciles.
	owners  map[string]*Unit
	defined map[manifest.ID]*Unit
	gaps    map[*Unit]Gap
	// lacking holds the definitions whose objects a gap may hide, and outside the objects of --with-objects.
	lacking, outside map[manifest.ID]bool
	// named holds the objects by kind and name, the State's own before those outside.
	named func() map[kindAndName]manifest.Set
	// appliers holds the Kustomizations and ResourceSets, or the Kustomizations that a cluster's artifact defines.
	appliers func() []*Unit
	flux     func() fluxinstall.Installation
}

type kindAndName struct{ kind, name string }

// NewIndex indexes a State. The objects are indexed when one is first looked up.
func NewIndex(state *State) *Index {
	x := &Index{State: state, owners: map[string]*Unit{}, defined: map[manifest.ID]*Unit{}, gaps: map[*Unit]Gap{}}
	for _, unit := range state.Units {
		if unit.IsInOtherCluster() {
			continue
		}
		x.defined[unit.ID] = unit
		if unit.Kind != HelmRelease {
			x.owners[unit.Name] = unit
		}
	}
	for _, gap := range state.GapsOf(UnavailableSource, Blocked, Failed) {
		if gap.Unit != nil {
			x.gaps[gap.Unit] = gap
		}
	}
	x.lacking = map[manifest.ID]bool{}
	for _, gap := range state.GapsOf(UnavailableSource, Blocked, Failed, MissingValues) {
		x.lacking[gap.Object] = true
	}
	x.outside = map[manifest.ID]bool{}
	for _, object := range state.Outside {
		x.outside[object.ID] = true
	}
	x.named = sync.OnceValue(func() map[kindAndName]manifest.Set {
		named := make(map[kindAndName]manifest.Set, len(state.Objects))
		for object := range state.All() {
			key := kindAndName{object.ID.Kind, object.ID.Name}
			named[key] = append(named[key], object)
		}
		return named
	})
	x.flux = sync.OnceValue(x.readFlux)
	x.appliers = sync.OnceValue(func() []*Unit {
		if len(state.UnitsOf(Directory)) > 0 {
			return storedKustomizations(state.Objects)
		}
		return slices.DeleteFunc(slices.Clone(state.Units), func(unit *Unit) bool {
			return unit.Kind != Kustomization && unit.Kind != ResourceSet
		})
	})
	return x
}

// Flux returns the Flux that the cluster runs, as far as the State and the objects outside it tell.
func (x *Index) Flux() fluxinstall.Installation { return x.flux() }

func (x *Index) readFlux() fluxinstall.Installation {
	c := fluxinstall.Cluster{Namespace: x.Settings.FluxNamespace, Find: func(id manifest.ID) manifest.Map {
		for _, object := range x.Find(id) {
			if !x.Owner(object).Policy.IsRemote {
				return object.Fields()
			}
		}
		return nil
	}}
	for object := range x.All() {
		if object.ID.Kind == string(HelmRelease) || object.ID.GroupKind() == manifest.FluxInstanceKind {
			c.Holders = append(c.Holders, object.ID)
		}
	}
	return fluxinstall.Read(c, x.Settings.FluxVersion)
}

// Named returns the objects of a kind and a name, in any group and namespace. The State's own come first.
func (x *Index) Named(kind, name string) manifest.Set { return x.named()[kindAndName{kind, name}] }

// Find returns the objects that have an identity. There are several if more than one unit applies it.
func (x *Index) Find(id manifest.ID) manifest.Set {
	named := slices.Clone(x.Named(id.Kind, id.Name))
	return slices.DeleteFunc(named, func(object manifest.Object) bool { return object.ID != id })
}

// IsOutside reports whether --with-objects has an object.
func (x *Index) IsOutside(id manifest.ID) bool { return x.outside[id] }

// LacksObjects reports whether a gap may hide objects of what has an identity, or of its unit. That may be nil.
func (x *Index) LacksObjects(id manifest.ID, unit *Unit) bool {
	_, hasGap := x.gaps[unit]
	return hasGap || x.lacking[id]
}

// Unit returns the unit that this cluster's Flux reconciles under an identity, or nil.
func (x *Index) Unit(id manifest.ID) *Unit { return x.defined[id] }

// Owner returns the unit that applies an object, or its HelmRelease. It is the root for an object that names none.
func (x *Index) Owner(object manifest.Object) *Unit {
	if unit := x.owners[object.Owner]; unit != nil {
		return unit
	}
	return x.Root()
}

// IsInstalledByHelm reports whether helm-controller applies an object. It does not if a plain target is published
// with its HelmReleases expanded, since their objects then take their place.
func (x *Index) IsInstalledByHelm(object manifest.Object) bool {
	if x.Owner(object).Kind != Kustomization && !x.Settings.InspectsReleases {
		return false
	}
	return object.HasHelmRelease()
}

// NotFollowed returns the gap that keeps a unit's objects from being known. ok is false if they are known.
func (x *Index) NotFollowed(unit *Unit) (gap Gap, ok bool) {
	gap, ok = x.gaps[unit]
	return gap, ok
}

// IsWhole reports whether the objects are all that Flux applies.
func (x *Index) IsWhole() bool { return x.Root().Kind == Kustomization && len(x.gaps) == 0 }

// CouldProvide reports whether a Kustomization whose objects are unknown could provide what an object needs in a
// namespace. It could if it names that namespace, or if the object's unit waits for it.
func (x *Index) CouldProvide(namespace string, referrer manifest.Object) bool {
	awaited := map[*Unit]bool{}
	x.addAwaited(awaited, x.Owner(referrer))
	x.addAwaited(awaited, x.Unit(referrer.ID))
	for unit := range x.gaps {
		// Most Kustomizations are in Flux's namespace, which says nothing of where their objects go.
		isTenant := unit.ID.Namespace == namespace && namespace != x.Settings.FluxNamespace
		namesNamespace := namespace != "" && (unit.Policy.TargetNamespace == namespace || isTenant)
		if !unit.IsInOtherCluster() && !unit.Policy.IsRemote && (namesNamespace || awaited[unit]) {
			return true
		}
	}
	return false
}

// addAwaited adds a unit, and all that Flux applies before it. unit may be nil.
func (x *Index) addAwaited(awaited map[*Unit]bool, unit *Unit) {
	if unit == nil || awaited[unit] {
		return
	}
	awaited[unit] = true
	x.addAwaited(awaited, unit.Parent)
	for _, dependency := range unit.DependsOn {
		x.addAwaited(awaited, x.Unit(dependency.ID))
	}
}
