package baseline

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/host"
	"gitops-build/internal/lock"
	"gitops-build/internal/render"
	"gitops-build/internal/workspace"
)

// checkout is the project as it was at the base, in a temporary directory.
type checkout struct {
	dir, top string
	changes  *Changes
	request  config.Request
	project  *config.Project
	targets  []config.Target
	// charts follows the base's lock.
	lock *lock.File
	// borrowsConfig is true if the base has no config file that can be used, and has been given the work tree's.
	borrowsConfig bool
}

// checkOut gives the base a temporary directory, which the caller removes. Its files stay in Git until they are read.
func (w WorkTree) checkOut(ctx context.Context, changes *Changes) (*checkout, error) {
	dir, err := os.MkdirTemp(host.From(ctx).TempDir, "gitops-build-")
	if err != nil {
		return nil, err
	}
	// A target at the top takes its name from the directory's.
	top := filepath.Join(disk.Real(dir), filepath.Base(w.Top))
	c := &checkout{dir: dir, top: top, changes: changes}
	export := git.Export{Commit: changes.commit, Dir: top, MayFetch: changes.mayFetch}
	export.MayDiffer = func(path string) bool { return changes.Affects(path, false) }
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

func (c *checkout) remove() {
	disk.Unmount(c.top)
	_ = os.RemoveAll(c.dir)
}

// renderer returns the work tree's renderer as it reads the base.
func (c *checkout) renderer(r render.Renderer) render.Renderer {
	r.Lock.File = c.lock
	r.Equivalence = func(record *workspace.Reader, root string) bool {
		isSamePlace := disk.Rel(c.changes.repo.Top, record.Root()) == disk.Rel(c.top, root)
		return isSamePlace && !c.changes.changesIgnoreRules && !c.changes.AffectsAny(record.Touched())
	}
	return r
}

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
	c.project = project
	isGoneThere := func(t config.Target) bool { return isGone(w.Request.Checkouts, t) }
	c.targets = slices.DeleteFunc(slices.Clone(project.Targets), isGoneThere)
	if c.lock, err = lock.Read(project.Beside(lock.Name)); err != nil {
		// The change repairs the lock, or the run would not have started.
		c.lock = w.Renderer.Lock.File
	}
	return nil
}

func (c *checkout) resolve(w WorkTree) (*config.Project, error) {
	c.request = w.Request.In(w.Top, c.top)
	if c.request.Discover != nil {
		c.request.Discover = func(dir string) ([]config.StarterEntry, error) { return c.discover(w, dir) }
	}
	project, err := config.Resolve(c.request)
	file := w.Project.File
	hasOwnConfig := err == nil && project.File != ""
	if hasOwnConfig || git.IsGap(err) || file == "" || !disk.Within(w.Top, file) {
		return project, err
	}
	if err == nil && !disk.IsMissing(c.request.Locate(file)) {
		return project, nil
	}
	// The change that adds or repairs the config file changes no object.
	data, err := disk.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if err := disk.Write(c.request.Locate(file), bytes.NewReader(data)); err != nil {
		return nil, err
	}
	c.borrowsConfig = true
	return config.Resolve(c.request)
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
		if isPaired[index] {
			continue
		}
		if i := c.movedTo(t, pairs, top); i >= 0 {
			pairs[i] = Pair{Before: t, After: pairs[i].After, base: c}
		} else {
			pairs = append(pairs, Pair{Before: t, After: t, IsGone: true, base: c})
		}
	}
	return pairs
}
