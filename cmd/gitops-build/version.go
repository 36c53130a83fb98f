package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"gitops-build/internal/render/helm"
	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/version"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and those of Helm, kustomize and SOPS",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.print(a.stdout, fmt.Sprintf("gitops-build %s\nhelm %s\nkustomize %s (api %s)\nsops %s\ndefault Kubernetes %s\nHelm 4 %s\n",
				version.Program(), helm.Helm3.Linked(), kustomize.Version,
				version.Module("sigs.k8s.io/kustomize/api"), version.Module("github.com/getsops/sops/v3"), helm.DefaultKubeVersion(), helm.Helm4.Linked()))
		},
	}
}
