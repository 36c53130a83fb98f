package main

import (
	"context"

	"github.com/spf13/cobra"

	"gitops-build/internal/pipeline"
	"gitops-build/internal/workspace"
)

func (a *app) postRenderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "post-render (--patches FILE | --kustomize DIR)",
		Short: "Patch the objects on standard input, as Helm's --post-renderer",
		Long: `Patch the objects on standard input, and print them. FILE holds either patches
and images in the format of a HelmRelease's post-renderer, or plain strategic
merge patches. DIR holds a kustomize Component.`,
		Example: `  helm template web ./chart | gitops-build post-render --patches patches.yaml`,
		Args:    cobra.NoArgs,
	}
	f := bindTargets(cmd, "allow", "strict", "raw", "root", "loadRestrictor", "noExec", "pluginHome", "pluginTimeout", "network", "mount", "env")
	f.request.Args = []string{workspace.Stdin}
	patches := cmd.Flags().StringArray("patches", nil, "`file` of patches")
	component := cmd.Flags().String("kustomize", "", "`directory` of a kustomize Component, applied after the patches")
	cmd.RunE = a.withSession(f, func(ctx context.Context, s *pipeline.Session) error {
		resume := a.pauseCommands()
		run := s.PostRender(ctx, *patches, *component, a.stdout)
		resume()
		return a.finish(run, run.Blocked())
	})
	return cmd
}
