package pipeline

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"gitops-build/internal/baseline"
	"gitops-build/internal/cluster"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render"
	"gitops-build/internal/render/flux"
)

// renderedPair is both sides of a target. A side that does not render has a State whose root has failed.
type renderedPair struct {
	baseline.Pair
	before, after *cluster.State
	// sameReleases holds the HelmReleases whose inputs are the same on both sides.
	sameReleases func() map[manifest.ID]bool
	// unusedValues is empty unless the target is strict, since each value takes more renders.
	unusedValues finding.List
}

// renderPair plans both sides, compares the digests of their HelmReleases, and expands them.
func (s *Session) renderPair(ctx context.Context, pair baseline.Pair) (renderedPair, error) {
	// The work tree goes first, so that the base finds the directories that have not changed in the cache of units.
	afterPlan, err := pair.PlanWorkTree(ctx, s.renderer)
	if render.EndsTarget(err) {
		return renderedPair{}, err
	} else if err != nil {
		afterPlan = render.PlanFailure(pair.After, err)
	}
	side, isAtBase := pair.Base(s.renderer)
	beforePlan := render.PlanNothing(pair.Before)
	if isAtBase {
		if beforePlan, err = side.Renderer.PlanBeside(ctx, side.Target, afterPlan); err != nil {
			beforePlan = render.PlanFailure(side.Target, err)
		}
	}
	compareReleases := sync.OnceValues(func() (unchanged, skippable map[manifest.ID]bool) {
		return render.Unchanged(ctx, beforePlan, afterPlan)
	})
	p := renderedPair{Pair: pair, sameReleases: func() map[manifest.ID]bool {
		unchanged, _ := compareReleases()
		return unchanged
	}}
	// The checks need the objects of every release. To show the changes, those that differ are enough.
	var skip map[manifest.ID]bool
	if !pair.After.Strict {
		_, skip = compareReleases()
	}
	var expandingBase errgroup.Group
	expandingBase.Go(func() error {
		return fault.Guard(func() (err error) {
			p.before, err = beforePlan.Expand(ctx, skip)
			return err
		})
	})
	after, err := afterPlan.Expand(ctx, skip)
	baseErr := expandingBase.Wait()
	switch {
	case render.EndsTarget(err):
		return p, err
	case err != nil:
		after = render.Failed(pair.After, err, s.renderer.Inputs(ctx, pair.After).Paths)
	}
	p.after = after
	if err != nil || baseErr != nil {
		return p.withBaseError(after.Mask.Error(baseErr))
	}
	if !pair.After.Strict {
		p.before, p.after = afterPlan.WithSkippedCRDs(ctx, p.before, after)
		return p, nil
	}
	p.unusedValues, err = render.UnusedValues(ctx,
		render.Side{Plan: beforePlan, State: p.before}, render.Side{Plan: afterPlan, State: after})
	return p, err
}

// withBaseError settles what the base is if it has not rendered. err may be nil.
func (p renderedPair) withBaseError(err error) (renderedPair, error) {
	// The work tree has not failed, so the change may be the one that corrects the settings, or shrinks the cluster.
	endsTarget := render.EndsTarget(err) && !errors.Is(err, fault.ErrUsage) && !errors.Is(err, flux.ErrPastLimit)
	switch {
	case err == nil:
	case endsTarget:
		return p, p.AtBase(err)
	case p.MayBeNew() && !fault.IsUnavailable(err) && !p.after.HasFailedRoot():
		p.Pair = baseline.NewPair(p.After)
		p.before = render.Empty(p.After)
	default:
		p.before = render.Failed(p.Before, err, nil)
	}
	return p, nil
}

// isUnchanged reports whether the change leaves alone a unit that has failed on both sides.
func (p renderedPair) isUnchanged(before, after cluster.Gap) bool {
	if after.Unit == nil {
		return p.sameReleases()[after.Object]
	}
	return bytes.Equal(before.Unit.Definition.YAML, after.Unit.Definition.YAML) &&
		before.Unit.Source.Request == after.Unit.Source.Request && !p.Touches(after.Inputs)
}

// mayBeOld returns a test of whether a base that does not build may hide a finding that it has too. It may if the
// finding is about an object that is unknown there, and the change has not touched the files that it comes from.
func (p renderedPair) mayBeOld(before, after *cluster.Index) func(finding.Finding) bool {
	isBroken := func(gap cluster.Gap) bool { return !fault.IsUnavailable(gap.Err) }
	if !slices.ContainsFunc(before.GapsOf(cluster.Failed), isBroken) {
		return nil
	}
	isUnknown := cluster.IDsLostToGaps(after, before)
	// A finding about no object may be old too.
	isUnknown[manifest.ID{}] = true
	return func(f finding.Finding) bool {
		files := map[string]bool{filepath.Join(p.After.Root, f.File): false}
		for _, object := range after.Find(f.Object) {
			release, _ := object.HelmRelease()
			for _, source := range append(after.Find(release), object) {
				files[filepath.Join(p.After.Root, source.Origin)] = false
			}
		}
		return f.File != "" && isUnknown[f.Object] && !f.Code.RefusesTrailer() && !p.Touches(files)
	}
}
