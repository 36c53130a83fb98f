package flux

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
)

// round is one walk over the units. A plain target has a round of one unit, and no root.
type round struct {
	*Reconciler
	// rootDir is the directory that Flux is bootstrapped on, and root the Kustomization that applies it.
	rootDir string
	root    *fluxKustomization
	// start says how the root is defined, and where its source lies, as far as the last round has shown.
	start start
	// units has the root first, and each parent before its children. byID leaves out those for another cluster.
	units []*unit
	byID  map[manifest.ID]*unit

	// objects holds what this round has applied so far, and earlier what the last one has.
	objects, earlier objectIndex
	// everything also holds what is applied to other clusters. It is for the time after the rounds.
	everything func() objectIndex
	mu         sync.Mutex
	lookups    map[manifest.ID][]*appliedObject
}

func newRound(f *Reconciler, rootDir string, last *round) *round {
	r := &round{
		Reconciler: f, rootDir: rootDir, start: start{top: f.WorkTree},
		byID: map[manifest.ID]*unit{}, lookups: map[manifest.ID][]*appliedObject{},
	}
	r.everything = sync.OnceValue(r.indexEverything)
	if last != nil {
		r.earlier = last.objects
		r.start = last.findStart()
	}
	return r
}

func (r *round) isCluster() bool { return r.root != nil }

func (r *round) run(ctx context.Context) {
	r.objects = objectIndex{}
	for _, draft := range r.Outside {
		r.objects.add(draft, nil)
	}
	r.root = r.newRoot()
	r.byID[r.root.id] = r.root.unit
	for level := []*unit{r.root.unit}; len(level) > 0 && ctx.Err() == nil; {
		r.units = append(r.units, level...)
		memo.Each(len(level), func(i int) {
			if u := level[i]; u.notFollowed == "" && u.err == nil {
				u.err = u.controller.reconcile(ctx)
			}
		})
		var next []*unit
		for _, u := range level {
			next = append(next, r.adopt(u)...)
		}
		level = next
	}
}

// adopt notes the objects that a unit has applied, and returns the new units among them.
func (r *round) adopt(parent *unit) []*unit {
	var children []*unit
	for position, draft := range parent.objects {
		if !parent.isRemote {
			r.objects.add(draft, parent)
		}
		if child := r.define(parent, position); child != nil {
			children = append(children, child)
		}
	}
	return children
}

// define returns the unit that one of a parent's objects defines. It is nil if that is no unit, or not a new one.
func (r *round) define(parent *unit, position int) *unit {
	id := parent.objects[position].ID()
	newController := controllers[id.GroupKind()]
	if newController == nil {
		return nil
	}
	if known := r.byID[id]; known != nil && !parent.isRemote {
		known.appliedBy = append(known.appliedBy, parent.name())
		if known.parent == nil {
			known.parent = parent
			known.position = position
		}
		return nil
	}
	child := newUnit(parent, position)
	child.controller = newController(r, child)
	if parent.isRemote {
		child.notFollowed = "it is for the Flux of another cluster"
		child.isBlocked = false
		return child
	}
	child.appliedBy = []string{parent.name()}
	r.byID[id] = child
	return child
}

// lookUp returns an object of the cluster, or nil. It may be one that this round has yet to apply.
func (r *round) lookUp(id manifest.ID) *appliedObject {
	found := cmp.Or(r.objects[id], r.earlier[id])
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.lookups[id], found) {
		r.lookups[id] = append(r.lookups[id], found)
	}
	return found
}

// isSettled reports whether the next round would do the same as this one.
func (r *round) isSettled() bool {
	for id, answers := range r.lookups {
		if slices.ContainsFunc(answers, func(answer *appliedObject) bool { return !answer.equal(r.objects[id]) }) {
			return false
		}
	}
	return r.findStart().equal(r.start)
}

// settle ends the last round. A variable that only a release's decrypted values use does not count as unset.
func (r *round) settle() {
	for _, u := range r.units {
		u.variables.listUnset()
	}
}

// explain names the unit's definition in an error, if it has one.
func (u *unit) explain(err error) error {
	if !u.isDefined() {
		return err
	}
	return fault.Errorf("%s (%s): %w", u.id, u.definition.Origin, err).At(u.definition.Origin, u.definition.Line)
}
