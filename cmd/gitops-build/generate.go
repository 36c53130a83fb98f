package main

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gitops-build/internal/disk"
	"gitops-build/internal/pipeline"
	"gitops-build/internal/render"
)

// allValues is the value of a bare --rotate.
const allValues = "all"

func (a *app) generateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "generate [TARGET...]",
		Short:       "Record the passwords and certificates that charts generate",
		Annotations: ownFlags("generated seal rotate add-digests"),
		Long: `Record what the charts' random and clock functions return in a SOPS file, which
you commit. Every later render reuses those values, so the output stays the same.
A second run keeps the recorded values, adds missing ones and drops unused ones.`,
		Example: `  gitops-build generate apps/db --generated apps/db/generated.yaml --seal age1...
  gitops-build generate --rotate Secret/db-postgresql`,
	}
	f := bindRendering(cmd, "Seal")
	rotate := cmd.Flags().StringArray("rotate", nil,
		"generate new values for the object `KIND/NAME`, for KIND/NAME:KEY, or for all")
	cmd.Flags().Lookup("rotate").NoOptDefVal = allValues

	addsDigests := cmd.Flags().Bool("add-digests", false, "rewrite a file that lacks the digests of its passwords")

	var rotation render.Rotation
	generate := a.withSession(f, func(ctx context.Context, s *pipeline.Session) error {
		run, changes := s.Generate(ctx, rotation)
		if !run.Failed() {
			a.note("%s", strings.Join(append(changes, "the generated values are up to date"), "\n"))
		}
		return a.finish(run, run.Blocked())
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		rotation, args = a.parseRotation(*rotate, args)
		rotation.AddsDigests = *addsDigests
		return generate(cmd, args)
	}
	return cmd
}

var objectName = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*/[^/]+$`)

// parseRotation takes the objects of `--rotate KIND/NAME` out of the arguments, where a flag with an optional value leaves them.
func (a *app) parseRotation(flags, args []string) (rotation render.Rotation, targets []string) {
	isBare := slices.Contains(flags, allValues)
	rotation.Objects = slices.DeleteFunc(flags, func(flag string) bool { return flag == allValues })
	for _, arg := range args {
		if isBare && objectName.MatchString(arg) && disk.IsMissing(a.host.Path(arg)) {
			rotation.Objects = append(rotation.Objects, arg)
		} else {
			targets = append(targets, arg)
		}
	}
	rotation.All = isBare && len(rotation.Objects) == 0
	return rotation, targets
}
