package main

import (
	"context"

	"github.com/spf13/cobra"

	"gitops-build/internal/chart"
	"gitops-build/internal/pipeline"
)

func (a *app) lockCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lock [TARGET...]",
		Short: "Pin the charts that the targets download",
		Long: `Write gitops-build.lock, which ties each downloaded chart to a version and a
SHA-256. Entries that are there already stay as they are, unless --update moves
their ranges on.`,
		Example: `  gitops-build lock
  gitops-build lock --update apps/shop`,
	}
	f := bindRendering(cmd)
	update := cmd.Flags().Bool("update", false, "take the newest version in each range")
	cmd.RunE = a.withPipeline(f, func(ctx context.Context, p *pipeline.Pipeline) error {
		run, lock := p.Lock(ctx, *update)
		if !run.Failed() {
			a.note("wrote %s; charts pinned: %d", chart.LockName, len(lock.Charts))
		}
		return a.finish(run, false)
	})
	return cmd
}
