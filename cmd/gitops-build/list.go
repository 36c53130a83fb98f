package main

import (
	"context"

	"github.com/spf13/cobra"

	"gitops-build/internal/pipeline"
)

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "list [TARGET...]",
		Short:       "List the targets",
		Annotations: ownFlags("changed-since format"),
		Long: `List the targets without rendering them. --format json prints one line, which
can feed a CI matrix.`,
		Example: `  gitops-build list --changed-since origin/main --format json`,
	}
	f := bindTargets(cmd, "Render", "Chart")
	f.bindChangedSince(cmd)
	out := a.bindReport(cmd)
	cmd.RunE = a.withSession(f, func(ctx context.Context, s *pipeline.Session) error {
		return out.report(ctx, s.List(), false)
	})
	return cmd
}
