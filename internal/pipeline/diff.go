package pipeline

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"gitops-build/internal/baseline"
	"gitops-build/internal/check"
	"gitops-build/internal/cluster"
	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/oci"
	"gitops-build/internal/render"
	"gitops-build/internal/report"
)

// Diff compares each target with what it was at a Git ref, or with what is published.
// The Session's request must be Lenient, since a target may be gone.
func (s *Session) Diff(ctx context.Context, base baseline.Base) report.Run {
	compare := s.diffCommit
	if oci.IsURL(base.Ref) {
		compare = s.diffArtifact
	}
	r, rendered, err := compare(ctx, base)
	if err != nil {
		return report.Run{Command: report.Diff, Base: httpclient.Redact(base.Ref), Err: err}
	}
	r.outcome.Base = httpclient.Redact(base.Ref)
	r.warnOfIdleRules()
	s.validate(ctx, r, rendered)
	return r.report()
}

// diffCommit compares the targets with those at a Git ref. Without a ref, all of them are new.
func (s *Session) diffCommit(ctx context.Context, base baseline.Base) (*run, []sides, error) {
	pairing, err := s.workTree().Pair(ctx, base)
	if err != nil {
		return nil, nil, err
	}
	defer pairing.Remove()
	r := s.startWith(commandDiff, pairing.Targets(), pairing.Selection)
	rendered := each(ctx, r, func(ctx context.Context, t *targetRun) (sides, error) {
		pair := pairing.Pairs[t.index]
		if pair.Err != nil {
			return sides{}, pair.Err
		}
		t.outcome.Against = cmp.Or(base.Ref, "nothing")
		return s.diffPair(ctx, t, pair)
	})
	s.noteUnchecked(r, pairing.Selection)
	return r, rendered, nil
}

// diffPair renders both sides of a target, compares them, and checks the change.
func (s *Session) diffPair(ctx context.Context, t *targetRun, pair baseline.Pair) (sides, error) {
	rendered, err := s.renderPair(ctx, pair)
	if err != nil {
		return sides{}, err
	}
	after := cluster.NewIndex(rendered.after)
	if !pair.IsGone {
		if err := t.checkWorkTree(ctx, after); err != nil {
			return sides{}, err
		}
	}
	if rendered.baseErr != nil {
		if !pair.MayBeNew() {
			return sides{}, pair.AtBase(after.Mask.Error(rendered.baseErr))
		}
		pair = baseline.NewPair(pair.After)
		rendered.before = render.Empty(pair.After)
	}
	before := cluster.NewIndex(rendered.before)
	both := sides{after: rendered.after, before: rendered.before, beforeTarget: pair.Before}
	t.outcome.Comparison, err = pair.Compare(s.keyring, before, after)
	if err != nil {
		return both, err
	}
	pass := check.Pass{Before: before, After: after, Comparison: t.outcome.Comparison}
	if err := t.check(ctx, check.Replacement, pass); err != nil {
		return both, err
	}
	return both, t.check(ctx, check.Changes, pass)
}

// renderedPair is both sides of a target. If the base has not rendered, baseErr says why.
type renderedPair struct {
	before, after *cluster.State
	baseErr       error
}

// renderPair plans both sides, compares the digests of their HelmReleases, and expands those that differ.
// It fails only for the work tree, whose findings are worth showing even beside a broken base.
func (s *Session) renderPair(ctx context.Context, pair baseline.Pair) (renderedPair, error) {
	// The work tree goes first, so that the base finds the directories that have not changed in the cache of units.
	afterPlan, err := pair.PlanWorkTree(ctx, s.renderer)
	if err != nil {
		return renderedPair{}, err
	}
	beforePlan, planErr := pair.PlanBase(ctx)
	unchanged := render.Unchanged(ctx, beforePlan, afterPlan)

	var before *cluster.State
	var expandingBase errgroup.Group
	expandingBase.Go(func() error {
		return fault.Guard(func() (err error) {
			before, err = beforePlan.Expand(ctx, unchanged)
			return err
		})
	})
	after, err := afterPlan.Expand(ctx, unchanged)
	baseErr := cmp.Or(planErr, expandingBase.Wait())
	return renderedPair{before: before, after: after, baseErr: baseErr}, err
}

// checkWorkTree runs the checks that need no base. Those of Export run too, because the report prints field values.
func (t *targetRun) checkWorkTree(ctx context.Context, after *cluster.Index) error {
	if err := t.checkRendered(ctx, after); err != nil {
		return err
	}
	return t.check(ctx, check.Export, check.Pass{After: after})
}
