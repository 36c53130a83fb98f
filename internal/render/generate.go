package render

import (
	"context"
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/generated"
	"gitops-build/internal/render/helm"
)

// Rotation says which generated values to renew.
type Rotation struct {
	All bool
	// Objects are given as KIND/NAME, or as KIND/NAME:KEY.
	Objects []string
	// AddsDigests rewrites a file that only lacks the digests of its passwords.
	AddsDigests bool
}

// Generation is what a target's file of generated values holds, and what it should.
type Generation struct {
	// File is the file as it is, or nil.
	File          []byte
	Before, After []generated.Value
	// LacksDigests is true if the file stays as it is, although its passwords could have digests.
	LacksDigests bool
	// State is the render with the values of After.
	State *cluster.State
}

// Generate renders a target with its recorded values, and makes those that it lacks.
// It fails rather than replace a password that rotation does not name.
func (r Renderer) Generate(ctx context.Context, t config.Target, rotation Rotation) (Generation, error) {
	var update generated.Update
	g, err := r.newJob(t).firstPass().fill(ctx, func(before []generated.Value) []generated.Value {
		update.Recorded, update.Rotated = generated.Rotate(before, rotation.Objects)
		if rotation.All {
			update = generated.Update{Rotated: before}
		}
		return update.Recorded
	})
	if err != nil {
		return Generation{}, err
	}
	unexpanded := g.unexpanded(t)
	for _, value := range unexpanded {
		if slices.ContainsFunc(update.Rotated, value.Equal) {
			return Generation{}, fault.Errorf("cannot rotate %s, since its HelmRelease is not expanded", value).
				WithFix("add --expand-helmreleases")
		}
	}
	update.Used = slices.Concat(g.After, unexpanded)
	if moved := update.FollowMoves(); moved != nil {
		g, err = r.newJob(t).firstPass().fill(ctx, func([]generated.Value) []generated.Value { return moved })
		if err != nil {
			return Generation{}, err
		}
		update.Recorded = moved
		update.Used = slices.Concat(g.After, unexpanded)
	}
	g.After = update.Used
	if !rotation.AddsDigests && generated.OnlyAddsDigests(g.Before, g.After) {
		g.LacksDigests = countDigests(g.After) > countDigests(g.Before)
		g.After = g.Before
	}
	return g, g.State.Mask.Error(update.Check())
}

func countDigests(values []generated.Value) int {
	return len(slices.DeleteFunc(slices.Clone(values), func(v generated.Value) bool { return v.Digest == "" }))
}

// fill renders with the values that choose makes of the recorded ones, and with new ones where those do not serve.
func (p *pass) fill(ctx context.Context, choose func([]generated.Value) []generated.Value) (Generation, error) {
	if err := p.openGenerated(); err != nil {
		return Generation{}, err
	}
	g := Generation{Before: p.helm.Generated.Values}
	p.helm.Generated = &helm.Generated{File: p.helm.Generated.File, Fill: true, Values: choose(g.Before)}
	if err := p.plan(ctx); err != nil {
		return Generation{}, p.redact(err)
	}
	result, err := p.result(ctx)
	if err != nil {
		return Generation{}, p.redact(err)
	}
	g.State = result.finish(p.Target)
	if err := g.State.UnitErrors(); err != nil {
		return Generation{}, err
	}
	for _, release := range p.releases {
		for _, value := range release.Generated {
			// A base that two overlays use gives its values twice.
			if !slices.ContainsFunc(g.After, value.Equal) {
				g.After = append(g.After, value)
			}
		}
	}
	g.File, err = p.readGenerated()
	return g, err
}

// unexpanded returns the recorded values of the HelmReleases that this run has not rendered. Another run needs them.
func (g Generation) unexpanded(t config.Target) []generated.Value {
	return slices.DeleteFunc(slices.Clone(g.Before), func(value generated.Value) bool {
		isSibling := func(used generated.Value) bool { return used.Release == value.Release }
		isOwner := func(o manifest.Object) bool {
			return o.ID.Kind == "HelmRelease" && strings.HasSuffix(value.Release, " in "+o.Origin) &&
				(!t.ExpandHelmReleases || g.State.LacksObjectsOf(o.ID))
		}
		return slices.ContainsFunc(g.After, isSibling) || !slices.ContainsFunc(g.State.Objects, isOwner)
	})
}
