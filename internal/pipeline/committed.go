package pipeline

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/git"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/render"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/verify"
)

// manifestsTarget returns the kustomization among a target's manifests as a target of its own. hasOne is false if there is none.
// isBuilt is true if the manifests are what it builds, and false if it only is beside them.
func (p *Pipeline) manifestsTarget(t config.Target) (own config.Target, hasOne, isBuilt bool) {
	dir := filepath.Clean(t.Manifests)
	if manifestdir.IsMarker(filepath.Base(dir)) {
		dir = filepath.Dir(dir)
	}
	if t.Manifests == "" || !manifestdir.IsFolder(dir) {
		return own, false, false
	}
	own = config.Target{Name: t.Name, Label: t.Label, Path: disk.Real(dir), DisplayPath: disk.Rel(p.request.Dir, dir), Options: config.Options{Render: t.Render}}
	own.Recursive, own.Stages, own.Generated = false, false, ""
	// A path from the command line may be outside the root, and its resources beside it.
	if slices.Contains(t.AllowedPaths, filepath.Clean(t.Manifests)) && !disk.Within(own.Root, own.Path) {
		own.Root = cmp.Or(git.Top(own.Path), filepath.Dir(own.Path))
	}
	files := p.renderer.Reader(own)
	if found, err := kustomization.Find(files, own.Path); found == "" && (err == nil || !disk.Within(own.Root, own.Path)) {
		return own, false, false
	}
	// One that cannot be read is not built. kustomizationFindings then reports it.
	reachesOutside, _ := kustomization.ReachesOutside(files, own.Path)
	return own, true, t.Loose || reachesOutside
}

// readCommitted returns the manifests that a target is compared with.
func (p *Pipeline) readCommitted(ctx context.Context, t config.Target) (*render.Result, error) {
	if err := p.request.Checkouts.Explain(disk.Real(t.Manifests)); err != nil {
		return nil, err
	}
	if isMissing(t.Manifests) {
		return nil, fault.Errorf("%s does not exist", disk.Rel(p.request.Dir, t.Manifests)).At(t.File, t.Line).WithFix("correct the path, or create it with verify --update")
	}
	own, hasOne, isBuilt := p.manifestsTarget(t)
	if !isBuilt {
		set, err := p.readStored(t, t.Manifests)
		committed := &render.Result{Set: set}
		if hasOne && err == nil {
			committed.Findings = p.kustomizationFindings(ctx, own, set)
		}
		return committed, err
	}
	built, err := p.renderer.Render(ctx, own)
	if err != nil {
		return nil, fault.Errorf("the manifests in %s: %w", own.DisplayPath, err)
	}
	p.noteRead(own, built)
	// Its findings are for a run in which it is the target.
	return &render.Result{Set: built.Set, Trace: built.Trace}, nil
}

// kustomizationFindings warns if a kustomization that is beside manifests would apply them otherwise than they are written.
func (p *Pipeline) kustomizationFindings(ctx context.Context, own config.Target, files manifest.Set) finding.List {
	own.NoExec, own.Raw = true, true
	warn := func(format string, args ...any) finding.List {
		return finding.List{finding.New(finding.KustomizationIgnored, "the files in %s are compared as they are, and "+format, append([]any{own.DisplayPath}, args...)...).
			WithFix("to compare with what it builds, pass --loose; if it is meant to change them, allow this finding")}
	}
	built, err := p.renderer.Render(ctx, own)
	if err != nil {
		return warn("it is not known whether their kustomization changes them: %v", err)
	}
	if changes := verify.Compare(files, built.Set, verify.Options{Subset: true, Mask: built.Mask}).Changes; len(changes) > 0 {
		return warn("their kustomization changes or leaves out %s", changes[0].ID)
	}
	return nil
}

// manifestsChanged reports whether a change may affect what a target is compared with.
func (p *Pipeline) manifestsChanged(ctx context.Context, t config.Target) bool {
	for _, path := range []string{t.Manifests, t.Accepted} {
		if path != "" && (p.changes.affects(disk.Real(path), true) || p.changes.affects(filepath.Clean(path), true)) {
			return true
		}
	}
	own, _, isBuilt := p.manifestsTarget(t)
	if !isBuilt {
		return false
	}
	inputs := p.renderer.Inputs(ctx, own)
	return !inputs.Complete || p.changes.affectsAny(inputs.Paths)
}
