package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gitops-build/internal/pipeline"
)

func (a *app) pullCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "pull URL",
		Short:       "Print the objects of a published artifact",
		Annotations: ownFlags("output key subdir"),
		Long: `Print or write the objects of an artifact, as build does. The artifact may come
from push or from flux push artifact. With --key, exit 1 and write nothing
unless the artifact is signed with that key.`,
		Example: `  gitops-build pull oci://ghcr.io/acme/config/shop:latest --key cosign.pub`,
		Args:    cobra.ExactArgs(1),
	}
	var pull pipeline.Pull
	to := a.bindOutput(cmd)
	bindSource(cmd.Flags(), &pull)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		defer a.pauseCommands()()
		url, err := a.completeSource(pull, args[0]).Run(cmd.Context(), a.dir, *to)
		if err == nil && (a.verbose || to.Path != "") {
			a.note("pulled %s", url)
		}
		return err
	}
	return cmd
}

// bindSource adds the flags that say how to read an artifact.
func bindSource(set *pflag.FlagSet, pull *pipeline.Pull) {
	bindNetwork(set, &pull.Access)
	bindCreds(set, &pull.Access)
	set.StringVar(&pull.Key, "key", "", "cosign public `key` that must have signed it: a file or env://NAME")
	set.StringVar(&pull.Subdir, "subdir", "", "`directory` to read, in an artifact that another tool packed")
}

func (a *app) completeSource(pull pipeline.Pull, url string) pipeline.Pull {
	pull.URL = url
	pull.Access = a.withCreds(pull.Access)
	pull.DecryptionOrder = a.host.Getenv(decryptionOrderVariable)
	return pull
}
