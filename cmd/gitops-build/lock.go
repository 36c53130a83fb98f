package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"gitops-build/internal/chart"
	"gitops-build/internal/pipeline"
)

func (a *app) lockCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lock [TARGET...]",
		Short: "Pin the charts that the targets download",
		Long: `Write gitops-build.lock, which pins each downloaded chart to a version and a
SHA-256. Existing entries stay as they are. With --update, each version range is
updated to its newest match; if you name no target, unused entries are dropped.`,
		Example: `  gitops-build lock
  gitops-build lock --update apps/shop`,
	}
	f := bindRendering(cmd)
	update := cmd.Flags().Bool("update", false, "update each version range to its newest match")
	cmd.RunE = a.withSession(f, func(ctx context.Context, s *pipeline.Session) error {
		run, changes := s.Lock(ctx, *update)
		if !run.Failed() {
			a.note("%s", strings.Join(append(changes, chart.LockName+" is up to date"), "\n"))
		}
		return a.finish(run, false)
	})
	return cmd
}
