package main

import (
	"context"

	"github.com/spf13/cobra"

	"gitops-build/internal/pipeline"
)

func (a *app) pushCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "push [TARGET...] --to URL",
		Short: "Publish the targets as OCI artifacts for Flux",
		Long: `Render and check every target, upload, sign, and only then move the tags. Content
that is published already is not uploaded again, so a rerun is safe. The tags
are the URL's and those of --tag and --immutable-tag, or else "latest".`,
		Example: `  gitops-build push apps/shop --to oci://ghcr.io/acme/config/shop --tag latest --tag '{shortSha}'
  gitops-build push --sign-key env://COSIGN_KEY --immutable-tag '{gitTag}'`,
	}
	f := bindRendering(cmd, "Publish", "Seal", "targetNamespace", "fluxNamespace", "decryptionSecret")
	bindCreds(cmd.Flags(), &f.options.Access)
	out := a.bindReport(cmd)
	var options pipeline.PushOptions
	cmd.Flags().BoolVar(&options.Force, "force", false, "publish even if the content is unchanged")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "give the digest and the changes, and send nothing")
	cmd.RunE = a.withPipeline(f, func(ctx context.Context, p *pipeline.Pipeline) error {
		run := p.Push(ctx, options)
		return out.report(ctx, run, run.Blocked())
	})
	return cmd
}
