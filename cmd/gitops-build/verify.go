package main

import (
	"context"

	"github.com/spf13/cobra"

	"gitops-build/internal/pipeline"
)

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "verify [TARGET...]",
		Short:       "Check that the targets are safe to merge, and match what is committed",
		Annotations: ownFlags("strict manifests update loose subset ignore accepted accept"),
		Long: `Render the targets, validate their objects, and run every check that push runs.
With --manifests, also check that the committed manifests match the render.

Exit 1 on drift, or on a finding that is an error.`,
		Example: `  gitops-build verify apps/shop --manifests rendered/shop
  gitops-build verify charts/operator --manifests install.yaml --loose
  gitops-build verify charts/operator --manifests config/default --loose --accepted drift.yaml --accept
  gitops-build verify --update`,
	}
	f := bindRendering(cmd, "Compare", "Seal", "to", "targetNamespace", "fluxNamespace")
	f.bindChangedSince(cmd)
	out := a.bindReport(cmd)
	update := cmd.Flags().Bool("update", false, "rewrite the committed manifests; if any target fails, nothing is written")
	accept := cmd.Flags().Bool("accept", false, "write the current differences to the file named by --accepted")
	cmd.MarkFlagsMutuallyExclusive("update", "accept")
	cmd.RunE = a.withSession(f, func(ctx context.Context, s *pipeline.Session) error {
		if *update {
			run := s.Update(ctx)
			return out.report(ctx, run, run.Blocked())
		}
		verify := s.Verify
		if *accept {
			verify = s.Accept
		}
		run := verify(ctx)
		return out.report(ctx, run, run.Blocked() || run.Changed())
	})
	return cmd
}
