package pipeline

import (
	"context"
	"io"
	"path/filepath"

	"gitops-build/internal/check"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/host"
	"gitops-build/internal/render"
	"gitops-build/internal/report"
)

// PostRender patches the objects on standard input, which the Pipeline's one
// target stands for, with files of patches and then a kustomize Component.
func (p *Pipeline) PostRender(ctx context.Context, patchFiles []string, component string, stream io.Writer) report.Run {
	return p.run(ctx, report.Build, func(ctx context.Context, _ int, t config.Target, outcome *report.Target) error {
		var changes render.Stream
		outcome.Label = "post-render"
		if len(patchFiles) == 0 && component == "" {
			return fault.Errorf("there is nothing to apply").WithFix("give --patches FILE or --kustomize DIR")
		}
		for _, file := range patchFiles {
			patches, err := config.ReadPatches(file, host.From(ctx).Path(file))
			if err != nil {
				return err
			}
			changes.Patches = append(changes.Patches, render.NamedPatches{Name: file, Patches: patches})
			t.AllowedPaths = append(t.AllowedPaths, disk.Real(filepath.Dir(host.From(ctx).Path(file))))
		}
		if component != "" {
			changes.Component = disk.Real(host.From(ctx).Path(component))
			t.AllowedPaths = append(t.AllowedPaths, changes.Component)
		}
		result, err := p.renderer.PostRender(ctx, t, changes)
		if err != nil {
			return err
		}
		r := p.newRendered(t, result, outcome)
		r.report(result.Findings...)
		// An empty stream most often means that the command before us in a pipe has failed.
		if r.report(check.Empty(result.Set)...); outcome.Findings.Blocking() {
			return nil
		}
		return writeStream(stream, result.Set)
	})
}
