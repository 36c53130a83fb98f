package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"gitops-build/internal/config"
	"gitops-build/internal/pipeline"
)

func (a *app) promoteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "promote SOURCE --to URL",
		Short:       "Put a published artifact under other tags, or in another repository",
		Annotations: ownFlags("to tag immutable-tag key dry-run"),
		Long: `Copy a published artifact with its digest and its signatures, print what changes
at the destination, and then move the tags. Without --to, it only moves tags.
To roll back, promote an older digest, which the history command lists.

It sets the tag in the URL and those of --tag and --immutable-tag. If there is
none, it sets "latest".`,
		Example: `  gitops-build promote oci://ghcr.io/acme/config/shop:staging --tag production --key cosign.pub
  gitops-build promote oci://ghcr.io/acme/config/shop@sha256:… --to oci://registry.example.com/shop:production`,
		Args: cobra.ExactArgs(1),
	}
	var promote pipeline.Promote
	set := cmd.Flags()
	flags := config.Bind(set, "to", "tag", "immutableTag", "allow", "strict")
	bindSource(set, &promote.Source)
	set.StringVar(&promote.SourceCreds, "source-creds", "", "`credentials` for the source, if they differ from --creds (default: GITOPS_BUILD_SOURCE_CREDS)")
	set.BoolVar(&promote.DryRun, "dry-run", false, "print the changes, and upload nothing")
	out := a.bindReport(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		promote.Source = a.completeSource(promote.Source, args[0])
		promote.SourceCreds = cmp.Or(promote.SourceCreds, a.host.Getenv("GITOPS_BUILD_SOURCE_CREDS"))
		if promote.Options, err = flags.Options(a.dir); err != nil {
			return err
		}
		run := promote.Run(cmd.Context(), a.dir)
		return out.report(cmd.Context(), run, run.Blocked())
	}
	return cmd
}
