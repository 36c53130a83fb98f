package render

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"syscall"

	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/secret"
)

// EndsTarget reports whether an error leaves nothing to say about a target. Any other fails only its own unit.
func EndsTarget(err error) bool {
	kinds := []error{
		context.Canceled, fault.ErrUsage, helm.ErrRunaway, secret.ErrNoDataKey, fs.ErrPermission, syscall.ENOSPC,
		flux.ErrPastLimit,
	}
	return git.IsGap(err) || slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

// Failed returns the State of a target that does not render at all. inputs is as in cluster.Gap.
func Failed(t config.Target, err error, inputs map[string]bool) *cluster.State {
	state := Empty(t)
	root := state.Root()
	if t.Recursive {
		root.ID = flux.DefaultRoot(t.FluxNamespace)
	}
	state.Gaps = []cluster.Gap{
		{Kind: cluster.Failed, Unit: root, Object: root.ID, Err: err, Reason: err.Error(), Inputs: inputs},
	}
	return state
}

// checkFailures returns the failure of a unit if the pass cannot go on without that unit. The first pass of a job
// settles which units fail. A later one, which only shows what differs, must not lose any more.
func (p *pass) checkFailures(ctx context.Context) error {
	failures := p.expansion.Failures()
	if p.isFirst {
		p.failed = map[manifest.ID]bool{}
		for _, gap := range failures {
			p.failed[gap.Object] = true
		}
	}
	// A plain target that is published with its releases expanded is all one unit.
	hasUnits := p.Recursive || p.InspectsReleases()
	for _, gap := range failures {
		if !hasUnits || !p.failed[gap.Object] || EndsTarget(gap.Err) {
			return gap.Err
		}
	}
	return ctx.Err()
}

// redactGaps takes the secrets out of the errors of a result's gaps.
func (p *pass) redactGaps(gaps []cluster.Gap) {
	var errs []error
	for _, gap := range gaps {
		if gap.Err != nil {
			errs = append(errs, gap.Err)
		}
	}
	if len(errs) == 0 {
		return
	}
	mask := p.maskFor(errs...)
	for i, gap := range gaps {
		if gap.Err != nil {
			gaps[i].Err = mask.Error(gap.Err)
			gaps[i].Reason = gaps[i].Err.Error()
		}
	}
}
