package main

import (
	"github.com/spf13/cobra"

	"gitops-build/internal/config"
	"gitops-build/internal/discover"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a first gitops-build.yaml",
		Long: `Write a gitops-build.yaml in the working folder, with one target for each
kustomization and chart beneath it that no other one uses.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			targets, uncovered, err := discover.Init(cmd.Context(), a.dir)
			if err == nil {
				a.note("wrote %s; targets found: %d", config.FileName, len(targets))
			}
			for _, folder := range uncovered {
				a.note("warning: no target reads the manifests in %s; add it as a path if it should be checked", folder)
			}
			return err
		},
	}
}
