package main

import (
	"context"

	"github.com/spf13/cobra"

	"gitops-build/internal/pipeline"
)

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [TARGET...]",
		Short: "Check that the targets are fit to ship, and match what is committed",
		Long: `Check that the targets are fit to ship and, with --manifests, that the committed
manifests hold the objects that the sources produce. Exit 1 on drift or on a
finding that is an error.`,
		Example: `  gitops-build verify apps/shop --manifests rendered/shop
  gitops-build verify charts/operator --manifests install.yaml --loose
  gitops-build verify charts/operator --manifests config/default --loose --accepted drift.yaml --accept
  gitops-build verify --update`,
	}
	f := bindRendering(cmd, "Compare", "Seal", "to", "targetNamespace", "fluxNamespace")
	f.bindChangedSince(cmd)
	out := a.bindReport(cmd)
	update := cmd.Flags().Bool("update", false, "rewrite the committed manifests, all or none")
	accept := cmd.Flags().Bool("accept", false, "write the present differences to the file of accepted ones")
	cmd.MarkFlagsMutuallyExclusive("update", "accept")
	cmd.RunE = a.withPipeline(f, func(ctx context.Context, p *pipeline.Pipeline) error {
		if *update {
			run := p.Update(ctx)
			return out.report(ctx, run, run.Blocked())
		}
		verify := p.Verify
		if *accept {
			verify = p.Accept
		}
		run := verify(ctx)
		return out.report(ctx, run, run.Blocked() || run.Changed())
	})
	return cmd
}
