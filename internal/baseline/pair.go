package baseline

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/render"
	"gitops-build/internal/workspace"
)

// Pair is a target on both sides of a diff. A side that lacks it has the other side's settings, and no objects.
type Pair struct {
	Before, After config.Target
	// IsGone is true if the work tree lacks the target, and isNew if the base does.
	IsGone, isNew bool
	// Err, if not nil, says why the two sides cannot be compared.
	Err  error
	base *checkout
}

// NewPair returns the Pair of a target that is compared with nothing.
func NewPair(t config.Target) Pair { return Pair{Before: t, After: t, isNew: true} }

// Pairing is the work tree's targets beside those of a base. Remove deletes the base's files.
type Pairing struct {
	Pairs     []Pair
	Selection Selection
	// Commit is the base, or "".
	Commit string
	Remove func()
}

// Targets returns the work tree's targets, and then those that only the base has.
func (p Pairing) Targets() []config.Target {
	targets := make([]config.Target, len(p.Pairs))
	for i, pair := range p.Pairs {
		targets[i] = pair.After
	}
	return targets
}

// Pair checks a base out, and finds each target on both sides. Without a ref, every target is new.
func (w WorkTree) Pair(ctx context.Context, base Base) (Pairing, error) {
	if base.Ref == "" {
		return Pairing{Pairs: new(checkout).pair(w.Project.Targets, w.Top), Remove: func() {}}, nil
	}
	changes, err := w.changesSince(ctx, base)
	if err != nil {
		return Pairing{}, err
	}
	// Git lists the base while we look at the work tree.
	var c *checkout
	var writing errgroup.Group
	writing.Go(func() error {
		return fault.Guard(func() (err error) {
			c, err = w.checkOut(ctx, changes)
			return err
		})
	})
	selection := Selection{changes: changes}
	if len(w.Project.Targets) > 1 {
		selection = w.selectByInputs(ctx, changes)
	}
	if err := writing.Wait(); err != nil {
		return Pairing{}, err
	}
	targets, err := w.withEntriesOf(c)
	if err != nil {
		c.remove()
		return Pairing{}, err
	}
	pairs := c.pair(targets, w.Top)
	for i, pair := range pairs {
		pairs[i] = w.examine(pair)
	}
	selection = selection.withoutReconfigured(pairs)
	return Pairing{Pairs: pairs, Selection: selection, Commit: c.changes.commit, Remove: c.remove}, nil
}

// examine looks whether the work tree has a Pair's target, and whether the two sides can be compared.
func (w WorkTree) examine(pair Pair) Pair {
	t := pair.After
	if pair.IsGone {
		// A glob does not match what the checkout lacks, so such a target is only at the base, yet not deleted.
		if t.IsLocal() {
			pair.Err = w.Request.Checkouts.Explain(filepath.Join(w.Top, disk.Rel(pair.base.top, t.Path)))
		}
		return pair
	}
	pair.IsGone = isGone(w.Request.Checkouts, t)
	switch {
	case t.IsLocal() && !pair.IsGone && !disk.Within(w.Top, t.Path) && !HasSourceIn(w.Top, t):
		pair.Err = fault.Errorf("it is outside the Git repository of the other targets").
			WithFix("compare it in a run of its own")
	case pair.IsGone && pair.isNew:
		pair.Err = fault.Errorf("%s exists neither here nor at the base", t.DisplayPath).
			WithFix("check the name or path; gitops-build list names the targets")
	}
	return pair
}

// HasSourceIn reports whether one of a target's local sources is in a directory.
func HasSourceIn(dir string, t config.Target) bool {
	for _, source := range t.LocalSources.Map() {
		if disk.Within(dir, disk.Real(source)) {
			return true
		}
	}
	return false
}

// PlanWorkTree plans the target as it is now.
func (p Pair) PlanWorkTree(ctx context.Context, renderer render.Renderer) (*render.Plan, error) {
	if p.IsGone {
		return render.PlanNothing(p.After), nil
	}
	return renderer.Plan(ctx, p.After)
}

// Side is what a command works on at the base.
type Side struct {
	Request  config.Request
	Project  *config.Project
	Renderer render.Renderer
	Target   config.Target
}

// Base returns the base's target, with its settings and its lock. ok is false if the base does not have it.
func (p Pair) Base(renderer render.Renderer) (side Side, ok bool) {
	if p.isNew {
		return Side{}, false
	}
	c := p.base
	return Side{Request: c.request, Project: c.project, Renderer: c.renderer(renderer), Target: p.comparable()}, true
}

// Touches reports whether the change may affect some paths of the work tree, or changes the target's settings.
func (p Pair) Touches(paths map[string]bool) bool {
	return p.isNew || !p.After.SameSettings(p.comparable()) || p.base.changes.AffectsAny(paths)
}

// MayBeNew reports whether the target counts as new if it does not render at the base.
// That is so if the base has no config file, and uses the work tree's.
func (p Pair) MayBeNew() bool { return p.base.borrowsConfig && !p.After.Recursive }

// AtBase says of an error that it is the base's.
func (p Pair) AtBase(err error) error {
	return fmt.Errorf("at the base, %.12s: %w", p.base.changes.commit, err)
}

// comparable returns the base's target with the settings under which it can be compared with the work tree's.
func (p Pair) comparable() config.Target {
	before := p.Before
	// A values file that the command line names may be new, and so missing there.
	before.Values = slices.DeleteFunc(slices.Clone(before.Values), func(path string) bool {
		mayBeNew := slices.Contains(before.AllowedPaths, path) || p.base.borrowsConfig
		return mayBeNew && path != workspace.Stdin && disk.IsMissing(path)
	})
	// The base's downloads come from the same network as the work tree's.
	if !slices.Equal(before.Mirrors, p.After.Mirrors) {
		before.Mirrors = slices.Concat(before.Mirrors, p.After.Mirrors)
	}
	// Flux follows a cluster's Kustomizations whether or not we did. Only for an artifact does that change the objects.
	if before.To == "" {
		before.Recursive = p.After.Recursive
	}
	if p.After.Recursive {
		// Nor does expanding, since a cluster's artifact keeps its HelmReleases.
		before.ExpandHelmReleases = p.After.ExpandHelmReleases
		before.FetchSources = p.After.FetchSources
	}
	return before
}
