package main

import (
	"os"

	"github.com/spf13/cobra"

	"gitops-build/internal/pipeline"
)

func (a *app) pullCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pull URL",
		Short: "Print the objects of a published artifact",
		Long: `Print or write the objects of an artifact, as build does. It may come from push
or from flux push artifact. With --key, exit 1 and write nothing unless that key
has signed it.`,
		Example: `  gitops-build pull oci://ghcr.io/acme/config/shop:latest --key cosign.pub`,
		Args:    cobra.ExactArgs(1),
	}
	var pull pipeline.Pull
	to := a.bindOutput(cmd)
	bindNetwork(cmd.Flags(), &pull.Access)
	bindCreds(cmd.Flags(), &pull.Access)
	cmd.Flags().StringVar(&pull.Key, "key", "", "cosign public `key` that must have signed it: a file or env://NAME")
	cmd.Flags().StringVar(&pull.Subdir, "subdir", "", "`folder` to read, in an artifact that another tool packed")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		pull.URL, pull.Access, pull.DecryptionOrder = args[0], withCreds(pull.Access), os.Getenv(decryptionOrderVariable)
		defer a.pauseCommands()()
		url, err := pull.Run(cmd.Context(), a.dir, *to)
		if err == nil && (a.verbose || to.Path != "") {
			a.note("pulled %s", url)
		}
		return err
	}
	return cmd
}
