package pipeline

import (
	"context"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/report"
	"gitops-build/internal/verify"
	"gitops-build/internal/workspace"
)

// Verify checks each target, and compares it with its committed manifests if it has any.
func (p *Pipeline) Verify(ctx context.Context) report.Run {
	run := p.run(ctx, report.Verify, func(ctx context.Context, _ int, t config.Target, outcome *report.Target) error {
		r, err := p.render(ctx, report.Verify, t, outcome)
		if err == nil {
			err = r.checkAsPush()
		}
		switch {
		case err != nil:
			return err
		case t.Manifests == "" && (t.Loose || t.Subset):
			return fault.Errorf("--loose and --subset need manifests to compare with").WithFix("name them with --manifests")
		case t.Manifests == "":
			return nil
		case isMissing(t.Manifests):
			return fault.Errorf("%s does not exist", disk.Rel(p.request.Dir, t.Manifests)).At(t.File, t.Line).WithFix("correct the path, or create it with verify --update")
		}
		committed, err := p.readStored(t, t.Manifests)
		switch {
		case err != nil:
			return err
		case t.Subset && len(committed) == 0:
			return fault.Errorf("%s holds no objects, so --subset would compare nothing", disk.Rel(p.request.Dir, t.Manifests)).WithFix("correct the path")
		}
		return p.compareCommitted(r, committed)
	})
	p.warnOfIdleRules(&run)
	p.validate(ctx, &run)
	return run
}

func isMissing(path string) bool {
	return path != workspace.Stdin && disk.IsMissing(path)
}

func (p *Pipeline) compareCommitted(r *rendered, committed manifest.Set) error {
	t := r.target
	r.outcome.Against = disk.Rel(p.request.Dir, t.Manifests)
	return p.compareStored(r, committed, verify.Options{Loose: t.Loose, Prefixes: r.Prefixes, Subset: t.Subset, Ignore: t.Ignore})
}
