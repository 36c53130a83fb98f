package baseline

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"

	"gitops-build/internal/chart"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/host"
	"gitops-build/internal/render"
	"gitops-build/internal/workspace"
)

// checkout is the project as it was at the base, in a temporary directory.
type checkout struct {
	dir, top, commit string
	targets          []config.Target
	renderer         render.Renderer
	// borrowsConfig is true if the base has no config file, and has been given the work tree's.
	borrowsConfig bool
}

// checkOut writes the base to a temporary directory, which the caller removes.
func (w WorkTree) checkOut(ctx context.Context, changes *Changes) (*checkout, error) {
	dir, err := os.MkdirTemp(host.From(ctx).TempDir, "gitops-build-")
	if err != nil {
		return nil, err
	}
	// A target at the top takes its name from the directory's.
	top := filepath.Join(disk.Real(dir), filepath.Base(w.Top))
	c := &checkout{dir: dir, top: top, commit: changes.commit, renderer: w.Renderer}
	c.renderer.Equivalence = func(record *workspace.Reader, root string) bool {
		isSamePlace := disk.Rel(w.Top, record.Root()) == disk.Rel(top, root)
		return isSamePlace && !changes.changesIgnoreRules && !changes.AffectsAny(record.Touched())
	}
	export := git.Export{Commit: changes.commit, Dir: top, MayFetch: changes.mayFetch}
	err = w.Request.Checkouts.Export(ctx, changes.repo, export)
	if err == nil {
		err = c.readProject(w)
	}
	if err != nil {
		c.remove()
		return nil, fault.Errorf("at the base, %.12s: %w", changes.commit, err)
	}
	return c, nil
}

func (c *checkout) remove() { _ = os.RemoveAll(c.dir) }

// readProject finds the targets and the lock of the base.
func (c *checkout) readProject(w WorkTree) error {
	project, err := c.resolve(w)
	if err != nil {
		return err
	}
	for _, gap := range project.LeftOut {
		// The work tree has this submodule's targets, and they would all pass for new.
		if gap.Cause == git.SubmoduleCommit {
			return gap
		}
	}
	c.targets = slices.DeleteFunc(project.Targets, func(t config.Target) bool { return isGone(w.Request.Checkouts, t) })
	lock, err := chart.ReadLock(project.Beside(chart.LockName))
	c.renderer.Charts = c.renderer.Charts.WithLock(lock)
	return err
}

func (c *checkout) resolve(w WorkTree) (*config.Project, error) {
	request := w.Request.In(w.Top, c.top)
	project, err := config.Resolve(request)
	file := w.Project.File
	hasOwnConfig := err == nil && project.File != ""
	if hasOwnConfig || file == "" || !disk.Within(w.Top, file) || !disk.IsMissing(request.Locate(file)) {
		return project, err
	}
	// The change that adds the config file changes no object.
	data, err := disk.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if err := disk.Write(request.Locate(file), bytes.NewReader(data)); err != nil {
		return nil, err
	}
	c.borrowsConfig = true
	return config.Resolve(request)
}

// isGone reports whether neither the disk nor Git has anything at a target's path.
func isGone(checkouts *git.Checkouts, t config.Target) bool {
	return !t.Exists() && checkouts.Explain(t.Path) == nil
}

// pair returns a Pair for each target of the work tree, and then one for each that only the base has.
// A target is known by its name, else by its path.
func (c *checkout) pair(targets []config.Target, top string) []Pair {
	isKept := map[string]bool{}
	for _, t := range targets {
		isKept[t.Name] = true
	}
	byName := map[string]int{}
	byPath := map[string]int{}
	for i, t := range c.targets {
		byName[t.Name] = i
		if !isKept[t.Name] && t.IsLocal() {
			byPath[disk.Rel(c.top, t.Path)] = i
		}
	}
	var pairs []Pair
	isPaired := map[int]bool{}
	for _, t := range targets {
		index, ok := byName[t.Name]
		if !ok {
			index, ok = byPath[disk.Rel(top, t.Path)]
			delete(byPath, disk.Rel(top, t.Path))
		}
		if !ok {
			pairs = append(pairs, Pair{Before: t, After: t, isNew: true, base: c})
			continue
		}
		isPaired[index] = true
		pairs = append(pairs, Pair{Before: c.targets[index], After: t, base: c})
	}
	for index, t := range c.targets {
		if !isPaired[index] {
			pairs = append(pairs, Pair{Before: t, After: t, IsGone: true, base: c})
		}
	}
	return pairs
}
