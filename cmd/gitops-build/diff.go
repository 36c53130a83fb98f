package main

import (
	"context"

	"github.com/spf13/cobra"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/pipeline"
)

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "diff [TARGET...] --base BASE",
		Short:       "Show what a change does to the objects",
		Annotations: ownFlags("base ignore"),
		Long: `Show how the objects differ from those at the merge base with a Git ref, or from
those in a published artifact. Your work tree and index are not changed.

Exit 1 if anything differs, or if --strict turns a finding into an error.`,
		Example: `  gitops-build diff --base origin/main
  gitops-build diff apps/shop --base oci://ghcr.io/acme/config/shop:latest
  gitops-build diff oci://ghcr.io/acme/config/shop:staging --base oci://ghcr.io/acme/config/shop:production`,
	}
	f := bindRendering(cmd, "ignore", "Seal", "subdir", "targetNamespace", "fluxNamespace", "decryptionSecret")
	f.request.Lenient = true
	bindCreds(cmd.Flags(), &f.options.Access)
	out := a.bindReport(cmd)
	ref := cmd.Flags().String("base", "", "what to compare with: a Git `ref`, oci://… or oci-layout://… (default on GitHub Actions: the event's base)")
	cmd.RunE = a.withSession(f, func(ctx context.Context, s *pipeline.Session) error {
		base, isKnown := a.base(ctx, *ref)
		if !isKnown {
			return fault.Errorf("there is no base to compare with").
				WithFix("name a Git ref, as in --base origin/main; on GitHub Actions, a pull request or a push has one")
		}
		run := s.Diff(ctx, base)
		return out.report(ctx, run, run.Changed() && !a.isAction || run.HasError(finding.StrictCodes()...))
	})
	return cmd
}
