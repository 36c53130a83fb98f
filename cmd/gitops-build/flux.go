package main

import (
	"context"

	"github.com/spf13/cobra"

	"gitops-build/internal/pipeline"
)

func (a *app) fluxCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "flux [TARGET...] --to URL",
		Short:       "Print the OCIRepository and Kustomization that consume an artifact",
		Annotations: ownFlags("to tag name pull-secret"),
		Long: `Print the OCIRepository and Kustomization that consume each target's artifact.
Pass the same settings as to push, since they decide the tag, the path,
decryption and verification. It renders the targets, but does not contact the
registry.`,
		Example: `  gitops-build flux apps/shop --to oci://ghcr.io/acme/config/shop --pull-secret ghcr`,
	}
	f := bindRendering(cmd, "Flux", "Seal", "to", "tag", "immutableTag", "subdir", "signKey")
	name := cmd.Flags().String("name", "", "`name` of the two objects (default: the target's)")
	cmd.RunE = a.withSession(f, func(ctx context.Context, s *pipeline.Session) error {
		run := s.Flux(ctx, *name, a.stdout)
		return a.finish(run, pipeline.StopsFlux(run))
	})
	return cmd
}
