package baseline

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/git"
	"gitops-build/internal/lock"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/memo"
	"gitops-build/internal/render"
)

// Selection says which targets a change leaves alone. The zero value leaves none alone, and knows of no change.
type Selection struct {
	changes *Changes
	// untouched holds the names of the targets that need no render.
	untouched map[string]bool
	// read holds the path of each input that was looked at to decide that.
	read map[string]bool
}

// Skips reports whether a target needs no render.
func (s Selection) Skips(t config.Target) bool { return s.untouched[t.Name] }

// SkipsAny reports whether some target needs no render.
func (s Selection) SkipsAny() bool { return len(s.untouched) > 0 }

// Select finds each target whose inputs and settings are as they were at the base. In doubt it keeps a target.
func (w WorkTree) Select(ctx context.Context, base Base) (Selection, error) {
	if base.Ref == "" {
		return Selection{}, nil
	}
	changes, err := w.changesSince(ctx, base)
	if errors.Is(err, errReplacedCommit) {
		return Selection{}, nil
	} else if err != nil {
		return Selection{}, err
	}
	selection := w.selectByInputs(ctx, changes)
	file := w.Project.File
	if file == "" || !changes.Affects(file, false) && !changes.Affects(disk.Real(file), false) {
		return selection, ctx.Err()
	}
	c, err := w.checkOut(ctx, changes)
	if err != nil {
		// A config that was broken at the base may have meant anything.
		selection.untouched = nil
		return selection, ctx.Err()
	}
	defer c.remove()
	if c.borrowsConfig {
		// No target has been verified or published with these settings yet.
		selection.untouched = nil
	}
	return selection.withoutReconfigured(c.pair(w.Project.Targets, w.Top)), nil
}

// selectByInputs finds the targets that read nothing that has changed.
func (w WorkTree) selectByInputs(ctx context.Context, changes *Changes) Selection {
	touchesAll := changes.Affects(w.Project.Beside(lock.Name), false) ||
		changes.hasDeleted(w.Request.Dir, config.FileName, lock.Name)
	targets := w.Project.Targets
	paths := make([]map[string]bool, len(targets))
	isTouched := make([]bool, len(targets))
	memo.Parallel(w.Jobs, len(targets), func(i int) {
		inputs := w.Renderer.Inputs(ctx, targets[i])
		paths[i] = inputs.Paths
		isTouched[i] = touchesAll || changes.touches(targets[i], inputs) ||
			w.AlsoChanged != nil && w.AlsoChanged(changes, targets[i])
	})
	selection := Selection{changes: changes, untouched: map[string]bool{}, read: map[string]bool{}}
	for i, t := range targets {
		for path := range paths[i] {
			selection.read[path] = true
		}
		if !isTouched[i] {
			selection.untouched[t.Name] = true
		}
	}
	return selection
}

func (c *Changes) touches(t config.Target, inputs render.Inputs) bool {
	// A directory that clusters share is built once, so not each of them has read the .sourceignore in it.
	if t.Recursive && c.changesIgnoreRules {
		return true
	}
	return !inputs.Complete || c.AffectsAny(inputs.Paths)
}

// withoutReconfigured takes back the targets that are new, or had other settings at the base.
func (s Selection) withoutReconfigured(pairs []Pair) Selection {
	untouched := map[string]bool{}
	for _, pair := range pairs {
		if s.Skips(pair.After) && !pair.isNew && pair.After.SameSettings(pair.Before) {
			untouched[pair.After.Name] = true
		}
	}
	s.untouched = untouched
	return s
}

// Unread lists the changed manifests that no target has read. read holds the paths that renders have read, and
// isOutput tells those that hold committed manifests.
func (s Selection) Unread(checkouts *git.Checkouts, read map[string]bool, isOutput func(path string) bool) []string {
	if s.changes == nil {
		return nil
	}
	top := s.changes.repo.Top
	var unread []string
	visit := func(path string, entry fs.DirEntry, _ error) error {
		name := disk.Rel(top, path)
		switch {
		case entry == nil:
			// A file that is gone, or cannot be read, is not a manifest.
		case strings.Contains("/"+name, "/.") || entry.Name() == "node_modules" || isOutput(path):
			if entry.IsDir() {
				return filepath.SkipDir
			}
		case entry.IsDir() || read[path] || s.read[path]:
		case manifestdir.IsMarker(entry.Name()) || manifestdir.HoldsObjects(path):
			unread = append(unread, name)
		}
		return nil
	}
	for changed := range s.changes.changed {
		if checkouts.Explain(changed) != nil && manifestdir.HasManifestName(changed) {
			unread = append(unread, disk.Rel(top, changed))
		}
		// Git names a new directory, and not the files in it.
		_ = filepath.WalkDir(changed, visit) // visit returns no error.
	}
	slices.Sort(unread)
	return unread
}

// HasChanges reports whether the Selection comes from a comparison with a Git ref.
func (s Selection) HasChanges() bool { return s.changes != nil }
