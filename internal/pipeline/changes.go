package pipeline

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
)

// changeSet is how the work tree differs from a base commit.
type changeSet struct {
	repo     git.Repo
	commit   string
	mayFetch bool
	// changed holds the paths that differ, and above the directories that hold one.
	changed, above map[string]bool
	// changesIgnoreRules is true if a .sourceignore has changed, which may affect any directory.
	changesIgnoreRules bool
	// attributeDirs holds the directories whose .gitattributes has changed, which may change any file beneath them.
	attributeDirs []string
}

func (p *Pipeline) findChanges(ctx context.Context, base Base) (*changeSet, error) {
	repo := git.Repo{Top: p.gitTop()}
	if repo.Top == "" {
		return nil, fault.Errorf("%s needs a Git repository, and this directory is not in one", base.Ref).WithFix("run this in a clone")
	}
	commit, err := base.commit(ctx, repo)
	if err != nil {
		return nil, err
	}
	paths, err := repo.Changed(ctx, commit)
	p.changes = newChangeSet(repo, paths)
	p.changes.commit, p.changes.mayFetch = commit, base.Fetch
	return p.changes, err
}

func newChangeSet(repo git.Repo, paths []string) *changeSet {
	c := &changeSet{repo: repo, changed: map[string]bool{}, above: map[string]bool{}}
	for _, path := range paths {
		c.changed[path] = true
		switch filepath.Base(path) {
		case ".sourceignore":
			c.changesIgnoreRules = true
		case ".gitattributes":
			c.attributeDirs = append(c.attributeDirs, filepath.Dir(path))
		}
		for dir := filepath.Dir(path); !c.above[dir]; dir = filepath.Dir(dir) {
			c.above[dir] = true
		}
	}
	return c
}

func (c *changeSet) affectsAny(paths map[string]bool) bool {
	for path, below := range paths {
		if c.affects(path, below) {
			return true
		}
	}
	return false
}

// affects reports whether a change may affect a path, or with below on what is under it.
func (c *changeSet) affects(path string, below bool) bool {
	if !disk.Within(c.repo.Top, path) {
		// Only the symlinks that lead to the repository are known not to matter.
		return !disk.Within(disk.Real(path), c.repo.Top) || below && disk.Real(path) == path
	}
	if slices.ContainsFunc(c.attributeDirs, func(dir string) bool { return disk.Within(dir, path) }) {
		return true
	}
	if c.above[path] {
		if info, err := os.Lstat(path); below || err != nil || !info.IsDir() {
			return true
		}
	}
	for ; path != c.repo.Top; path = filepath.Dir(path) {
		if c.changed[path] {
			return true
		}
	}
	return false
}

// hasDeleted reports whether a file of one of these names was deleted from dir or a directory above it.
func (c *changeSet) hasDeleted(dir string, names ...string) bool {
	for ; disk.Within(c.repo.Top, dir); dir = filepath.Dir(dir) {
		for _, name := range names {
			if path := filepath.Join(dir, name); c.changed[path] && isMissing(path) {
				return true
			}
		}
		if dir == c.repo.Top {
			break
		}
	}
	return false
}
