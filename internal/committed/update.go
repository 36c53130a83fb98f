package committed

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/workspace"
)

// Outputs returns where each target's manifests go, and refuses what an update must not do.
// A target without manifests has the zero Output.
func (s Store) Outputs() ([]manifestdir.Output, error) {
	outputs := make([]manifestdir.Output, len(s.Project.Targets))
	for i, t := range s.Project.Targets {
		if t.Manifests == "" {
			continue
		}
		if err := s.checkWritable(t); err != nil {
			return nil, err
		}
		isNewFolder := isMissing(t.Manifests) && !manifestdir.HasManifestName(t.Manifests)
		outputs[i] = manifestdir.Output{Path: t.Manifests, IsFolder: isNewFolder || manifestdir.IsFolder(t.Manifests)}
	}
	guard := NewGuard(outputs)
	if len(guard) == 0 {
		return nil, fault.Errorf("--update has no manifests to write").
			WithFix("name them with --manifests, or with manifests in %s", config.FileName)
	}
	for path := range guard {
		if outer, ok := guard.holder(filepath.Dir(path)); ok {
			return nil, fault.Errorf("the manifests in %s are within those in %s", s.name(path), s.name(outer)).
				WithFix("give each target a path of its own")
		}
	}
	return outputs, nil
}

func (s Store) checkWritable(t config.Target) error {
	const byHand = "edit those by hand, and name only the other targets"
	own, use := s.kustomizationOf(t)
	isInReach := disk.Within(t.Root, disk.Real(t.Manifests)) || t.Unrestricted() ||
		slices.Contains(t.AllowedPaths, filepath.Clean(t.Manifests))
	switch {
	case use == built && !t.Loose:
		return fault.Errorf("%s: --update cannot write %s, since that is a kustomization with resources in other "+
			"directories", t.Label, own.DisplayPath).At(t.File, t.Line).WithFix(byHand)
	case t.Loose || t.Subset:
		return fault.Errorf("%s: --update refuses --loose and --subset, since it would overwrite manifests that are "+
			"kept by hand", t.Label).At(t.File, t.Line).WithFix(byHand)
	case t.Manifests == workspace.Stdin || !isInReach:
		return fault.Errorf("%s: the manifests are outside the root", t.Label).At(t.File, t.Line).
			WithFix("move them under it, or name them with --manifests")
	}
	if err := s.Request.Checkouts.CheckWhole(disk.Real(t.Manifests)); err != nil {
		return fault.Errorf("%s: %w", t.Label, err)
	}
	return nil
}

// ReadToReplace returns the manifests that an update replaces. There are none if they are missing or broken.
func (s Store) ReadToReplace(t config.Target, output manifestdir.Output) (*cluster.State, error) {
	manifests, err := s.ReadFiles(t, t.Manifests)
	if isMissing(t.Manifests) || errors.Is(err, manifest.ErrInvalid) && mayReplaceBroken(output) {
		return nothing(t), nil
	}
	return manifests, err
}

// mayReplaceBroken reports whether what cannot be parsed is still manifests, as
// after a merge conflict. In a directory, the header tells.
func mayReplaceBroken(output manifestdir.Output) bool {
	data, _ := disk.ReadFile(output.Path) // What cannot be read shows no conflict.
	return output.IsFolder || bytes.Contains(data, []byte("<<<<<<< ")) && bytes.Contains(data, []byte("apiVersion:"))
}
