package main

import (
	"github.com/spf13/cobra"

	"gitops-build/internal/fault"
	"gitops-build/internal/oci"
	"gitops-build/internal/publish"
)

func (a *app) historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "history URL",
		Short:       "List the artifacts of a repository, newest first",
		Annotations: ownFlags("key format"),
		Long: `List the artifacts of a repository, newest first, with their digests, tags,
revisions, commit times and charts, and whether they are signed. A registry
shows an artifact only while it has a tag, so push with --immutable-tag '{sha}'.`,
		Example: `  gitops-build history oci://ghcr.io/acme/config/shop`,
		Args:    cobra.ExactArgs(1),
	}
	var access oci.Access
	bindNetwork(cmd.Flags(), &access)
	bindCreds(cmd.Flags(), &access)
	key := cmd.Flags().String("key", "", "count only the signatures of this cosign public `key`: a file or env://NAME")
	format := cmd.Flags().String("format", "text", "`format` of the list: text or json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *format != "text" && *format != "json" {
			return fault.Errorf("--format cannot be %q", *format).WithFix("use text or json")
		}
		history, err := publish.History(cmd.Context(), args[0], a.withCreds(access), *key)
		switch {
		case err != nil:
			return err
		case *format == "json":
			return a.print(a.stdout, history.JSON())
		}
		return a.print(a.stdout, history.Text())
	}
	return cmd
}
