package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"gitops-build/internal/lock"
	"gitops-build/internal/pipeline"
)

func (a *app) lockCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lock [TARGET...]",
		Short: "Pin the charts, remote files and remote bases that the targets download",
		Long: `Write gitops-build.lock, which pins each downloaded chart and file to a SHA-256,
and each remote Git ref to a commit. Existing entries stay as they are. With
--update, each version range, Git ref and URL is updated to its newest content;
if you name no target, unused entries are dropped.`,
		Example: `  gitops-build lock
  gitops-build lock --update apps/shop`,
	}
	f := bindRendering(cmd)
	update := cmd.Flags().Bool("update", false, "update each version range, Git ref and URL to its newest content")
	cmd.RunE = a.withSession(f, func(ctx context.Context, s *pipeline.Session) error {
		run, changes := s.Lock(ctx, *update)
		if !run.Failed() {
			a.note("%s", strings.Join(append(changes, lock.Name+" is up to date"), "\n"))
		}
		return a.finish(run, false)
	})
	return cmd
}
