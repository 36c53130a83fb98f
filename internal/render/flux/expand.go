package flux

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/render/helm"
)

// Expansion is a Plan's objects, with some HelmReleases replaced by their own.
type Expansion struct {
	Drafts   []manifest.Draft
	Findings finding.List
	Releases []helm.Rendered
	// Replaced holds the HelmReleases that are no longer among the Drafts.
	Replaced []manifest.Draft

	round *round
	// releases lists the units that were asked for, and deferred holds them by the place of their definitions.
	releases []*unit
	deferred map[place]*unit
}

// place is one of a unit's objects.
type place struct {
	parent   *unit
	position int
}

// AsIs returns the Plan's objects, with no HelmRelease expanded.
func (p Plan) AsIs() Expansion {
	e := Expansion{round: p.round}
	for _, u := range p.round.units {
		e.Drafts = append(e.Drafts, u.objects...)
	}
	return e
}

// deferredUnits returns a new unit for each object that has a deferredController, and those controllers.
func (r *round) deferredUnits(skip map[manifest.ID]bool) (units []*unit, their []deferredController) {
	for _, parent := range r.units {
		for position, draft := range parent.objects {
			id := draft.ID()
			if newController := deferredControllers[id.GroupKind()]; newController != nil && !skip[id] {
				u := newUnit(parent, position)
				c := newController(r, u)
				u.controller = c
				units = append(units, u)
				their = append(their, c)
			}
		}
	}
	return units, their
}

// Digests returns a digest of the inputs of each HelmRelease whose inputs are all known. It downloads no chart.
// shared stands for the inputs that all have in common.
func (p Plan) Digests(ctx context.Context, shared string) map[manifest.ID]string {
	units, their := p.round.deferredUnits(nil)
	digests := make([]string, len(units))
	memo.Each(len(units), func(i int) {
		if inputs, err := their[i].inputs(ctx); err == nil {
			digests[i] = fmt.Sprintf("%x", sha256.Sum256(append(inputs, shared...)))
		}
	})
	byID := map[manifest.ID]string{}
	// Several clusters may get a HelmRelease of one name. They count as one.
	for i, u := range units {
		byID[u.id] += digests[i]
	}
	for i, u := range units {
		if digests[i] == "" {
			delete(byID, u.id)
		}
	}
	return byID
}

// Expand replaces each HelmRelease by its objects, except for those in skip. One that fails stays as it is, and so
// does one that is only inspected and lacks an input.
func (p Plan) Expand(ctx context.Context, skip map[manifest.ID]bool) Expansion {
	units, _ := p.round.deferredUnits(skip)
	memo.Each(len(units), func(i int) { units[i].err = units[i].controller.reconcile(ctx) })
	e := Expansion{round: p.round, releases: units, deferred: map[place]*unit{}}
	isCreated := map[manifest.ID]bool{}
	for _, u := range units {
		u.objects = append(p.round.neededFallbacks(u, isCreated), u.objects...)
		e.deferred[place{u.parent, u.position}] = u
	}
	for _, parent := range p.round.units {
		for position, draft := range parent.objects {
			e.add(draft, e.deferred[place{parent, position}])
		}
	}
	return e
}

// add takes in one of the Plan's objects. child is the deferred unit that it defines, or nil.
func (e *Expansion) add(draft manifest.Draft, child *unit) {
	if child != nil {
		e.Findings = append(e.Findings, child.findings...)
	}
	if !child.isExpanded() {
		e.Drafts = append(e.Drafts, draft)
		return
	}
	for _, object := range child.objects {
		object.Owner = draft.Owner
		e.Drafts = append(e.Drafts, object)
	}
	e.Replaced = append(e.Replaced, draft)
	e.Releases = append(e.Releases, child.releases...)
}

// isExpanded reports whether a deferred unit's objects take the place of its definition. u may be nil.
func (u *unit) isExpanded() bool { return u != nil && u.notFollowed == "" && u.err == nil }

// neededFallbacks returns the fallbacks of a unit that nothing else creates, and notes them in isCreated.
func (r *round) neededFallbacks(u *unit, isCreated map[manifest.ID]bool) []manifest.Draft {
	var needed []manifest.Draft
	for _, draft := range u.fallbacks {
		id := draft.ID()
		isOwn := slices.ContainsFunc(u.objects, func(own manifest.Draft) bool { return own.ID() == id })
		if !isOwn && !isCreated[id] && r.everything().exact(id) == nil {
			isCreated[id] = true
			needed = append(needed, draft)
		}
	}
	return needed
}
