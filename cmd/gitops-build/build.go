package main

import (
	"context"

	"github.com/spf13/cobra"

	"gitops-build/internal/pipeline"
)

func (a *app) buildCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "build [TARGET...]",
		Short:       "Render the targets, and print or write the objects",
		Annotations: ownFlags("output"),
		Long: `Render the targets and print the objects. With -o, write them to a file, or to a
directory with one file per object and one subdirectory per target.

Findings are printed and do not stop the build. The exceptions are an empty
output, and a secret that --seal cannot encrypt.`,
		Example: `  gitops-build build apps/shop
  gitops-build build charts/web -n web -f ci/values.yaml -o rendered/
  gitops-build build web --repo https://charts.example.com --version 1.x`,
	}
	f := bindRendering(cmd, "Seal", "targetNamespace")
	f.request.IsForOutput = true
	f.bindChangedSince(cmd)
	to := a.bindOutput(cmd)
	cmd.RunE = a.withSession(f, func(ctx context.Context, s *pipeline.Session) error {
		resume := a.pauseCommands()
		run := s.Build(ctx, *to)
		resume()
		return a.finish(run, pipeline.StopsBuild(run))
	})
	return cmd
}

func (a *app) bindOutput(cmd *cobra.Command) *pipeline.Destination {
	to := &pipeline.Destination{Stream: a.stdout}
	cmd.Flags().StringVarP(&to.Path, "output", "o", "", "`path` to write: a file, or a directory if it is one or ends in /")
	return to
}
