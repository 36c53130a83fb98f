package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"gitops-build/internal/config"
	"gitops-build/internal/pipeline"
)

func (a *app) promoteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "promote SOURCE --to URL",
		Short: "Put a published artifact under other tags, or in another repository",
		Long: `Copy a published artifact with its digest and its signatures, print what changes
at the destination, and then move the tags. To roll back, promote an older
digest; history lists them. The tags are the URL's and those of --tag and
--immutable-tag, or else "latest". Without --to, only tags move.`,
		Example: `  gitops-build promote oci://ghcr.io/acme/config/shop:staging --tag production --key cosign.pub
  gitops-build promote oci://ghcr.io/acme/config/shop@sha256:… --to oci://registry.example.com/shop:production`,
		Args: cobra.ExactArgs(1),
	}
	var promote pipeline.Promote
	set := cmd.Flags()
	flags := config.Bind(set, "to", "tag", "immutableTag", "allow", "strict")
	bindSource(set, &promote.Source)
	set.StringVar(&promote.SourceCreds, "source-creds", "", "`login` for the source, if it differs from --creds (default: GITOPS_BUILD_SOURCE_CREDS)")
	set.BoolVar(&promote.DryRun, "dry-run", false, "give the changes, and send nothing")
	out := a.bindReport(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		promote.Source = completeSource(promote.Source, args[0])
		promote.SourceCreds = cmp.Or(promote.SourceCreds, os.Getenv("GITOPS_BUILD_SOURCE_CREDS"))
		if promote.Options, err = flags.Options(a.dir); err != nil {
			return err
		}
		run := promote.Run(cmd.Context(), a.dir)
		return out.report(cmd.Context(), run, run.Blocked())
	}
	return cmd
}
