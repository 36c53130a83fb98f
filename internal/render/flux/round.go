package flux

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"gitops-build/internal/cluster"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/fluxinstall"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
)

// round is one walk over the units. A plain target has a round of one unit, and no root.
type round struct {
	*Reconciler
	// rootDir is the directory that Flux is bootstrapped on, and root the Kustomization that applies it.
	rootDir string
	root    *fluxKustomization
	// start is where the round begins, and next where the one after it would.
	start, next start
	// units has the root first, and each parent before its children. byID leaves out those for another cluster.
	units []*unit
	byID  map[manifest.ID]*unit
	// installed holds the objects of each HelmRelease that is known to make units or sources. holders has a unit for
	// each of those, which is not among units.
	installed map[manifest.ID][]manifest.Draft
	holders   map[place]*unit
	findings  finding.List
	sync      cluster.Sync
	size      size
	// objects holds what this round has applied so far, and earlier what the last one has.
	objects, earlier objectIndex
	earlierVersion   fluxinstall.Version
	// everything also holds what is applied to other clusters. It and flux are for the time after the round has run.
	everything func() objectIndex
	flux       func() fluxinstall.Installation

	mu      sync.Mutex
	lookups map[manifest.ID][]*appliedObject
	// listings holds each kind whose objects were taken from earlier. usesVersion is true if earlierVersion was used.
	listings    map[manifest.ID][]*appliedObject
	usesVersion bool
	generators  memo.Map[*appliedObject, *generator]
}

func newRound(f *Reconciler, rootDir string, from start) *round {
	r := &round{
		Reconciler: f, rootDir: rootDir, start: from, earlierVersion: fluxinstall.ParseVersion(f.FluxVersion),
		byID: map[manifest.ID]*unit{}, holders: map[place]*unit{},
		lookups: map[manifest.ID][]*appliedObject{}, listings: map[manifest.ID][]*appliedObject{},
	}
	r.everything = sync.OnceValue(r.indexEverything)
	r.flux = sync.OnceValue(r.readFlux)
	return r
}

func (r *round) isCluster() bool { return r.root != nil }

func (r *round) run(ctx context.Context) error {
	r.objects = objectIndex{}
	if source := r.start.source; source != nil {
		r.objects.add(source.Draft, nil)
	}
	for _, draft := range r.Outside {
		r.objects.add(draft, nil)
	}
	r.root = r.newRoot()
	r.byID[r.root.id] = r.root.unit
	level := []*unit{r.root.unit}
	for depth := 0; len(level) > 0 && ctx.Err() == nil; depth++ {
		r.units = append(r.units, level...)
		if err := checkDepth(level, depth); err != nil {
			return err
		}
		memo.Each(len(level), func(i int) {
			if u := level[i]; u.notFollowed == "" && u.err == nil && !r.size.isExceeded() {
				u.err = u.controller.reconcile(ctx)
				r.size.add(u)
			}
		})
		if err := r.size.check(); err != nil {
			return err
		}
		var next []*unit
		for _, u := range level {
			next = append(next, r.adopt(u)...)
		}
		level = next
	}
	r.next = r.findStart(ctx)
	r.next.renamed = r.findRenamed()
	return ctx.Err()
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
		objects := r.installed[draft.ID()]
		if objects != nil && !parent.isRemote && parent.id.GroupKind() != releaseKind {
			holder := newUnit(parent, position)
			holder.objects = objects
			r.holders[place{parent, position}] = holder
			children = append(children, r.adopt(holder)...)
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
	if !r.isCluster() {
		return r.find(id)
	}
	found := cmp.Or(r.objects[id], r.earlier[id])
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.lookups[id], found) {
		r.lookups[id] = append(r.lookups[id], found)
	}
	return found
}

// lookUpKind returns the cluster's objects of a group and a kind, as the last round has left them.
func (r *round) lookUpKind(kind manifest.ID) []*appliedObject {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, isListed := r.listings[kind]; !isListed {
		r.listings[kind] = r.earlier.ofKind(kind)
	}
	return r.listings[kind]
}

// version returns that of Flux, as the last round has shown it.
func (r *round) version() fluxinstall.Version {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.usesVersion = true
	return r.earlierVersion
}

// isSettled reports whether the next round would do the same as this one.
func (r *round) isSettled() bool {
	for id, answers := range r.lookups {
		if slices.ContainsFunc(answers, func(answer *appliedObject) bool { return !answer.equal(r.objects[id]) }) {
			return false
		}
	}
	for kind, listed := range r.listings {
		if !slices.EqualFunc(listed, r.objects.ofKind(kind), (*appliedObject).equal) {
			return false
		}
	}
	return r.next.equal(r.start) && (!r.usesVersion || r.earlierVersion == r.flux().Version)
}

// settle ends the last round. A variable that only a release's decrypted values use does not count as unset.
func (r *round) settle(ctx context.Context) {
	for _, u := range r.units {
		u.variables.listUnset()
	}
	r.findings = append(r.findings, r.failingGenerators(ctx)...)
	r.start.stray = cmp.Or(r.start.stray, r.findStraySync(ctx))
}

// explain names the unit's definition in an error, if it has one.
func (u *unit) explain(err error) error {
	if !u.isDefined() {
		return err
	}
	return fault.Errorf("%s (%s): %w", u.id, u.definition.Origin, err).At(u.definition.Origin, u.definition.Line)
}
