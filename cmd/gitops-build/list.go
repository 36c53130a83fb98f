package main

import (
	"context"

	"github.com/spf13/cobra"

	"gitops-build/internal/pipeline"
)

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [TARGET...]",
		Short:   "Name the targets",
		Long:    `Name the targets, without rendering them. The JSON is one line, to feed a CI's matrix.`,
		Example: `  gitops-build list --changed-since origin/main --format json`,
	}
	f := bindTargets(cmd, "Render", "Chart")
	f.bindChangedSince(cmd)
	out := a.bindReport(cmd)
	cmd.RunE = a.withPipeline(f, func(ctx context.Context, p *pipeline.Pipeline) error { return out.report(ctx, p.List(), false) })
	return cmd
}
