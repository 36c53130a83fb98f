package main

import (
	"context"

	"github.com/spf13/cobra"

	"gitops-build/internal/pipeline"
)

func (a *app) pushCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "push [TARGET...] --to URL",
		Short:       "Publish the targets as OCI artifacts for Flux",
		Annotations: ownFlags("to tag immutable-tag dry-run sign-key seal stages force subdir source revision annotations"),
		Long: `Render and check every target, upload it, sign it, and only then move the tags.
Content that is already published is not uploaded again, so a rerun is safe.

It sets the tag in the URL and those of --tag and --immutable-tag. If there is
none, it sets "latest".`,
		Example: `  gitops-build push apps/shop --to oci://ghcr.io/acme/config/shop --tag latest --tag '{shortSha}'
  gitops-build push --sign-key env://COSIGN_KEY --immutable-tag '{gitTag}'`,
	}
	f := bindRendering(cmd, "Publish", "Seal", "targetNamespace", "fluxNamespace", "decryptionSecret")
	bindCreds(cmd.Flags(), &f.options.Access)
	out := a.bindReport(cmd)
	var options pipeline.PushOptions
	cmd.Flags().BoolVar(&options.Force, "force", false, "publish even if the content is unchanged")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "print the digest and the changes, and upload nothing")
	cmd.RunE = a.withSession(f, func(ctx context.Context, s *pipeline.Session) error {
		run := s.Push(ctx, options)
		return out.report(ctx, run, run.Blocked())
	})
	return cmd
}
