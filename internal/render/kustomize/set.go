package kustomize

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/resid"
)

// identity is equal for two IDs that kustomize takes for the same object.
type identity struct{ group, version, kind, namespace, name string }

func identityOf(id resid.ResId) identity {
	return identity{id.Group, id.Version, id.Kind, id.EffectiveNamespace(), id.Name}
}

// set is an ordered list of objects, indexed by every identity and name that
// they have had. The indexes only grow, so each lookup checks what it finds.
type set struct {
	list       []*object
	byIdentity map[identity][]*object
	byName     map[string][]*object
	// renamed holds the objects whose identity has changed since the last checkRenames.
	renamed []*object
	// added counts the objects ever added, and removals those still in list.
	added, removals int
}

func newSet() *set {
	return &set{byIdentity: map[identity][]*object{}, byName: map[string][]*object{}}
}

// all returns the objects in order. The caller must not change the slice.
func (s *set) all() []*object {
	if s.removals > 0 {
		s.list = slices.DeleteFunc(slices.Clone(s.list), func(o *object) bool { return o.removed })
		s.removals = 0
	}
	return s.list
}

// add appends an object, and fails if another has its identity.
func (s *set) add(o *object) error {
	o.position, o.indexed = s.added, o.indexed[:0]
	s.added++
	s.list = append(s.list, o)
	s.index(o)
	return s.checkUnique(o)
}

func (s *set) remove(o *object) {
	o.removed = true
	s.removals++
}

// reindex must follow anything that may have renamed an object.
func (s *set) reindex(o *object) {
	before := identityOf(o.currentID())
	o.readIDs()
	s.index(o)
	if identityOf(o.currentID()) != before {
		s.renamed = append(s.renamed, o)
	}
}

func (s *set) index(o *object) {
	o.hasID(func(id resid.ResId) bool {
		key := identityOf(id)
		if slices.Contains(o.indexed, key) {
			return false
		}
		if !slices.ContainsFunc(o.indexed, func(known identity) bool { return known.name == key.name }) {
			s.byName[key.name] = append(s.byName[key.name], o)
		}
		s.byIdentity[key] = append(s.byIdentity[key], o)
		o.indexed = append(o.indexed, key)
		return false
	})
}

// filter returns the candidates that are still in the set and match, in order.
func filter(candidates []*object, matches func(*object) bool) []*object {
	var found []*object
	for _, o := range candidates {
		if !o.removed && matches(o) {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b *object) int { return a.position - b.position })
	return found
}

// withCurrentID returns the objects that have this identity now.
func (s *set) withCurrentID(id resid.ResId) []*object {
	key := identityOf(id)
	return filter(s.byIdentity[key], func(o *object) bool { return identityOf(o.currentID()) == key })
}

// withAnyID returns the objects that have or had this identity. One whose
// namespace was filled in counts as having none only if no other object matches.
func (s *set) withAnyID(id resid.ResId) []*object {
	candidates := s.byIdentity[identityOf(id)]
	if found := filter(candidates, func(o *object) bool { return slices.ContainsFunc(o.ids, id.Equals) }); len(found) > 0 {
		return found
	}
	return filter(candidates, func(o *object) bool { return o.hasID(id.Equals) })
}

// named returns the objects that have or had an ID with this name that matches.
func (s *set) named(name string, matches func(resid.ResId) bool) []*object {
	return filter(s.byName[name], func(o *object) bool {
		return o.hasID(func(id resid.ResId) bool { return id.Name == name && matches(id) })
	})
}

func (s *set) checkUnique(o *object) error {
	if o.mayRepeat || o.removed || len(s.byIdentity[identityOf(o.currentID())]) == 1 {
		return nil
	}
	for _, other := range s.withCurrentID(o.currentID()) {
		if other != o && !other.mayRepeat {
			return o.at().Errorf("%s has an already registered id: %s defines it too", o, other.at()).
				WithFix("two objects have one kind, namespace and name; remove or rename one")
		}
	}
	return nil
}

// checkRenames fails if a rename has left two objects with one identity. As in
// kustomize, it is called only after some steps, so others may swap two names.
func (s *set) checkRenames() error {
	for _, o := range slices.Backward(s.renamed) {
		if err := s.checkUnique(o); err != nil {
			return err
		}
	}
	s.renamed = nil
	return nil
}

// areCopies reports whether objects are one object, or hooks or CRDs that share an identity.
func areCopies(objects []*object) bool {
	others := 0
	for _, o := range objects {
		if !o.currentID().Equals(objects[0].currentID()) {
			return false
		}
		if !o.mayRepeat {
			others++
		}
	}
	return others <= 1
}
