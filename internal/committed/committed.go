// Package committed is about the manifests that a repository keeps beside their sources: reading them, the drift
// from them, the differences that are accepted, and where an update may write.
package committed

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"gitops-build/internal/baseline"
	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/git"
	"gitops-build/internal/lock"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/render"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/sealing"
	"gitops-build/internal/secret"
	"gitops-build/internal/verify"
	"gitops-build/internal/workspace"
)

// Store is the committed manifests of a project.
type Store struct {
	Request  config.Request
	Project  *config.Project
	Renderer render.Renderer
	Keyring  sealing.Keyring
}

// name returns a path as messages give it.
func (s Store) name(path string) string { return disk.Rel(s.Request.Dir, path) }

func isMissing(path string) bool { return path != workspace.Stdin && disk.IsMissing(path) }

// Read returns the manifests that a target is compared with. Their Findings are about how they were read.
// The State is never nil. It has no objects if the target has no manifests.
func (s Store) Read(ctx context.Context, t config.Target) (*cluster.State, error) {
	if t.Manifests == "" {
		return nothing(t), nil
	}
	if err := s.Request.Checkouts.Explain(disk.Real(t.Manifests)); err != nil {
		return nothing(t), err
	}
	if isMissing(t.Manifests) {
		return nothing(t), fault.Errorf("%s does not exist", s.name(t.Manifests)).At(t.File, t.Line).
			WithFix("correct the path, or create it with verify --update")
	}
	own, use := s.kustomizationOf(t)
	if use == built {
		state, err := s.Renderer.Render(ctx, own)
		if err != nil {
			return nothing(t), fault.Errorf("the manifests in %s: %w", own.DisplayPath, err)
		}
		// Its findings are for a run in which it is the target.
		manifests := cluster.Stored(state.Objects, state.Mask, state.Settings)
		manifests.Origin = state.Origin
		return manifests, nil
	}
	manifests, err := s.ReadFiles(t, t.Manifests)
	if err == nil && use == beside {
		manifests.Findings = s.ignoredKustomization(ctx, own, manifests.Objects)
	}
	return manifests, err
}

// Pins returns what the kustomization among a target's manifests downloads, if it is built.
func (s Store) Pins(ctx context.Context, t config.Target) (lock.Pins, error) {
	own, use := s.kustomizationOf(t)
	if use != built {
		return lock.Pins{}, nil
	}
	pins, err := s.Renderer.Pins(ctx, own)
	if err != nil {
		return pins, fault.Errorf("the manifests in %s: %w", own.DisplayPath, err)
	}
	return pins, nil
}

// nothing returns the State of manifests that do not exist yet.
func nothing(t config.Target) *cluster.State {
	return cluster.Stored(nil, secret.Mask{}, render.Settings(t))
}

// ReadFiles returns the manifests that lie at path, as they are written. The State is never nil.
func (s Store) ReadFiles(t config.Target, path string) (*cluster.State, error) {
	if path == "" {
		return nothing(t), nil
	}
	drafts, err := manifestdir.Reader{Files: s.Renderer.Reader(t), Rendered: true}.Read(filepath.Clean(path))
	if err != nil {
		return nothing(t), err
	}
	if t.Recursive {
		for i, draft := range drafts {
			drafts[i].Owner = manifest.LabelledOwner(draft.Fields)
		}
	}
	set := manifest.Finish(drafts)
	return cluster.Stored(set, secret.Mask{}, render.Settings(t)), set.CheckUnique()
}

// kustomizationUse says what a kustomization among the manifests is for.
type kustomizationUse int

const (
	// none means that there is no kustomization.
	none kustomizationUse = iota
	// beside means that the manifests are the files, and the kustomization only lists them.
	beside
	// built means that the manifests are what it builds.
	built
)

// kustomizationOf returns the kustomization among a target's manifests, as a target of its own.
func (s Store) kustomizationOf(t config.Target) (config.Target, kustomizationUse) {
	dir := filepath.Clean(t.Manifests)
	if manifestdir.IsMarker(filepath.Base(dir)) {
		dir = filepath.Dir(dir)
	}
	if t.Manifests == "" || !manifestdir.IsFolder(dir) {
		return config.Target{}, none
	}
	own := config.Target{Name: t.Name, Label: t.Label, Path: disk.Real(dir), DisplayPath: s.name(dir)}
	own.Render = t.Render
	own.Recursive = false
	own.Stages = false
	own.Generated = ""
	// A path from the command line may be outside the root, and its resources beside it.
	if slices.Contains(t.AllowedPaths, filepath.Clean(t.Manifests)) && !disk.Within(own.Root, own.Path) {
		own.Root = cmp.Or(git.Top(own.Path), filepath.Dir(own.Path))
	}
	files := s.Renderer.Reader(own)
	found, err := kustomization.Find(files, own.Path)
	if found == "" && (err == nil || !disk.Within(own.Root, own.Path)) {
		return own, none
	}
	// One that cannot be read is not built. ignoredKustomization then reports it.
	if reachesOutside, _ := kustomization.ReachesOutside(files, own.Path); t.Loose || reachesOutside {
		return own, built
	}
	return own, beside
}

// ignoredKustomization warns if a kustomization beside manifests would apply them otherwise than they are written.
func (s Store) ignoredKustomization(ctx context.Context, own config.Target, files manifest.Set) finding.List {
	own.NoExec = true
	own.Raw = true
	warn := func(format string, cause string) finding.List {
		return finding.List{finding.New(finding.KustomizationIgnored,
			"the files in %s are compared as they are, and "+format, own.DisplayPath, cause).
			WithFix("to compare with what it builds, pass --loose; if it is meant to change them, allow this finding")}
	}
	state, err := s.Renderer.Render(ctx, own)
	if err != nil {
		return warn("it is not known whether their kustomization changes them: %s", err.Error())
	}
	changes := verify.Compare(files, state.Objects, verify.Options{Subset: true, Mask: state.Mask}).Changes
	if len(changes) > 0 {
		return warn("their kustomization changes or leaves out %s", changes[0].ID.String())
	}
	return nil
}

// Changed reports whether a change may affect what a target is compared with.
func (s Store) Changed(ctx context.Context, changes *baseline.Changes, t config.Target) bool {
	for _, path := range []string{t.Manifests, t.Accepted} {
		if path != "" && (changes.Affects(disk.Real(path), true) || changes.Affects(filepath.Clean(path), true)) {
			return true
		}
	}
	own, use := s.kustomizationOf(t)
	if use != built {
		return false
	}
	inputs := s.Renderer.Inputs(ctx, own)
	return !inputs.Complete || changes.AffectsAny(inputs.Paths)
}
