package pipeline

import (
	"bytes"
	"context"
	"errors"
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
)

// Base names what the work tree is compared with.
type Base struct {
	// Ref is a Git ref, or for Diff also an artifact's address. Without one, everything is new.
	Ref string
	// IsExact compares with the commit Ref itself, and not with the merge base. A forced push needs that.
	IsExact bool
	// Fetch allows fetching what a shallow clone lacks, for a commit that the CI named.
	Fetch bool
}

var errReplacedCommit = errors.New("the commit that this push replaced cannot be fetched")

func (b Base) commit(ctx context.Context, repo git.Repo) (string, error) {
	switch {
	case b.IsExact && repo.Fetch(ctx, b.Ref):
		return b.Ref, nil
	case b.IsExact:
		return "", fault.Errorf("%w: %.12s", errReplacedCommit, b.Ref).WithFix("let actions/checkout keep its credentials, or name a Git ref with --base")
	case b.Fetch:
		repo.Deepen(ctx, b.Ref)
	}
	return repo.MergeBase(ctx, b.Ref)
}

// checkout is the project as it was at the merge base.
type checkout struct {
	dir, top, commit string
	targets          []config.Target
	renderer         render.Renderer
	// borrowsConfig is true if the base has no config file, and has been given the work tree's.
	borrowsConfig bool
}

// checkout writes the merge base to a temporary directory, which the caller removes.
func (p *Pipeline) checkout(ctx context.Context, changes *changeSet) (*checkout, error) {
	dir, err := os.MkdirTemp(host.From(ctx).TempDir, "gitops-build-")
	if err != nil {
		return nil, err
	}
	// A target at the top takes its name from the directory's.
	c := &checkout{dir: dir, commit: changes.commit, top: filepath.Join(disk.Real(dir), filepath.Base(changes.repo.Top)), renderer: p.renderer}
	c.renderer.IsAsInWorkTree = func(root, baseRoot string, paths map[string]bool) bool {
		return disk.Rel(changes.repo.Top, root) == disk.Rel(c.top, baseRoot) && !changes.changesIgnoreRules && !changes.affectsAny(paths)
	}
	if err := c.fill(ctx, p.request, p.project.File, changes); err != nil {
		c.remove()
		return nil, fault.Errorf("at the base, %.12s: %w", changes.commit, err)
	}
	return c, nil
}

func (c *checkout) fill(ctx context.Context, request config.Request, configFile string, changes *changeSet) error {
	if err := request.Checkouts.Export(ctx, changes.repo, git.Export{Commit: changes.commit, Dir: c.top, MayFetch: changes.mayFetch}); err != nil {
		return err
	}
	request = request.In(changes.repo.Top, c.top)
	project, err := config.Resolve(request)
	if (err != nil || project.File == "") && configFile != "" && disk.Within(changes.repo.Top, configFile) && isMissing(request.Locate(configFile)) {
		// The change that adds the config file changes no object.
		if err := copyFile(configFile, request.Locate(configFile)); err != nil {
			return err
		}
		c.borrowsConfig = true
		project, err = config.Resolve(request)
	}
	if err != nil {
		return err
	}
	for _, gap := range project.LeftOut {
		// The work tree has this submodule's targets, and they would all pass for new.
		if gap.Cause == git.SubmoduleCommit {
			return gap
		}
	}
	c.targets = slices.DeleteFunc(project.Targets, func(t config.Target) bool { return isGone(request.Checkouts, t) })
	lock, err := chart.ReadLock(project.Beside(chart.LockName))
	c.renderer.Charts = c.renderer.Charts.WithLock(lock)
	return err
}

// isGone reports whether neither the disk nor Git has anything at a target's path.
func isGone(checkouts *git.Checkouts, t config.Target) bool {
	return !t.Exists() && checkouts.Explain(t.Path) == nil
}

func copyFile(from, to string) error {
	data, err := disk.ReadFile(from)
	if err != nil {
		return err
	}
	return disk.Write(to, bytes.NewReader(data))
}

func (c *checkout) remove() { _ = os.RemoveAll(c.dir) }

// pair returns, for each target, its index among the base's targets or -1. A
// target is known by its name, else by its path.
func (c *checkout) pair(targets []config.Target, top string) []int {
	byName, byPath := map[string]int{}, map[string]int{}
	isKept := map[string]bool{}
	for _, t := range targets {
		isKept[t.Name] = true
	}
	for i, t := range c.targets {
		if byName[t.Name] = i; !isKept[t.Name] && t.IsLocal() {
			byPath[disk.Rel(c.top, t.Path)] = i
		}
	}
	indexes := make([]int, len(targets))
	for i, t := range targets {
		index, ok := byName[t.Name]
		if !ok {
			index, ok = byPath[disk.Rel(top, t.Path)]
			delete(byPath, disk.Rel(top, t.Path))
		}
		if indexes[i] = index; !ok {
			indexes[i] = -1
		}
	}
	return indexes
}
