package pipeline

import (
	"cmp"
	"context"

	"gitops-build/internal/accepted"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/render"
	"gitops-build/internal/report"
	"gitops-build/internal/verify"
	"gitops-build/internal/workspace"
)

// Verify checks each target, and compares it with its committed manifests if it has any.
func (p *Pipeline) Verify(ctx context.Context) report.Run {
	run, _ := p.verify(ctx, false)
	return run
}

// verify also returns each target's accepted differences. With acceptsAll, it accepts the others too.
func (p *Pipeline) verify(ctx context.Context, acceptsAll bool) (report.Run, []*accepted.File) {
	known := make([]*accepted.File, len(p.project.Targets))
	run := p.run(ctx, report.Verify, func(ctx context.Context, i int, t config.Target, outcome *report.Target) error {
		var committed *render.Result
		var committedErr error
		if t.Manifests != "" {
			committed, committedErr = p.readCommitted(ctx, t)
		}
		// Manifests that have CRDs settle whether the chart's are compared.
		if committed != nil && t.Loose && t.IncludeCRDs == nil && len(committed.Set.CRDs()) > 0 {
			t.IncludeCRDs = new(true)
		}
		r, err := p.render(ctx, report.Verify, t, outcome)
		if err == nil {
			err = cmp.Or(r.checkAsPush(), committedErr)
		}
		switch {
		case err != nil:
			return err
		case t.Manifests == "" && (t.Loose || t.Subset || t.Accepted != ""):
			return fault.Errorf("--loose, --subset and --accepted need manifests to compare with").WithFix("name them with --manifests")
		case t.Manifests == "":
			return nil
		case t.Subset && len(committed.Set) == 0:
			return fault.Errorf("%s holds no objects, so --subset would compare nothing", disk.Rel(p.request.Dir, t.Manifests)).WithFix("correct the path")
		}
		r.report(committed.Findings...)
		if t.Accepted == "" {
			return p.compareCommitted(r, committed, nil)
		}
		known[i], err = p.compareAccepting(r, committed, acceptsAll)
		return err
	})
	p.warnOfIdleRules(&run)
	p.warnOfOrphans(&run)
	p.validate(ctx, &run)
	return run, known
}

func isMissing(path string) bool {
	return path != workspace.Stdin && disk.IsMissing(path)
}

func (p *Pipeline) compareCommitted(r *rendered, committed *render.Result, accepts func(verify.Difference) bool) error {
	t := r.target
	r.outcome.Against, r.outcome.Source, r.outcome.IsLoose = disk.Rel(p.request.Dir, t.Manifests), "the source", t.Loose
	if r.Kind != render.Manifests {
		r.outcome.Source = "the " + string(r.Kind)
	}
	return p.compareStored(r, committed.Set, verify.Options{Loose: t.Loose, Prefixes: r.Prefixes, Subset: t.Subset, Ignore: t.Ignore, Mask: committed.Mask, Accepts: accepts})
}
