package baseline

import (
	"os"
	"path/filepath"
	"slices"

	"gitops-build/internal/disk"
	"gitops-build/internal/git"
)

// Changes is how the work tree differs from a base commit.
type Changes struct {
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

func newChanges(repo git.Repo, paths []string) *Changes {
	c := &Changes{repo: repo, changed: map[string]bool{}, above: map[string]bool{}}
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

// AffectsAny is Affects for each of some paths.
func (c *Changes) AffectsAny(paths map[string]bool) bool {
	for path, below := range paths {
		if c.Affects(path, below) {
			return true
		}
	}
	return false
}

// Affects reports whether a change may affect a path or, if below is true, anything under it.
func (c *Changes) Affects(path string, below bool) bool {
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
func (c *Changes) hasDeleted(dir string, names ...string) bool {
	for ; disk.Within(c.repo.Top, dir); dir = filepath.Dir(dir) {
		for _, name := range names {
			if path := filepath.Join(dir, name); c.changed[path] && disk.IsMissing(path) {
				return true
			}
		}
		if dir == c.repo.Top {
			break
		}
	}
	return false
}
