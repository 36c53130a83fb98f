package git

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
)

// SubmodulePaths returns the paths that the text of a .gitmodules lists.
func SubmodulePaths(text []byte) ([]string, error) { return submodulePaths(text) }

// submodulePaths takes a text, or the path of a file that may be missing.
func submodulePaths[Source string | []byte](source Source) ([]string, error) {
	modules, err := ini.LoadSources(ini.LoadOptions{Loose: true, SkipUnrecognizableLines: true}, source)
	if err != nil {
		return nil, fault.Errorf("cannot read .gitmodules: %w", fault.Bare(err)).WithFix("correct it")
	}
	var paths []string
	for _, module := range modules.Sections() {
		if module.HasKey("path") {
			paths = append(paths, module.Key("path").String())
		}
	}
	return paths, nil
}

// findEmptySubmodules notes which of a work tree's submodules are not checked out. known holds those of its index,
// if that has been read.
func (c *Checkouts) findEmptySubmodules(k *checkout, known []entry) error {
	paths, err := submodulePaths(filepath.Join(k.top, ".gitmodules"))
	if err != nil {
		return err
	}
	for _, path := range paths {
		known = append(known, entry{name: path})
	}
	for _, submodule := range known {
		dir := filepath.Join(k.top, submodule.name)
		isDeleted, err := c.isDeleted(k, dir)
		if err != nil {
			return err
		}
		if isDeleted {
			k.addAbsent(dir)
		}
		if isDeleted || c.isNotCheckedOut(dir) {
			k.emptySubmodules = append(k.emptySubmodules, dir)
		}
	}
	return nil
}

// isDeleted tells a submodule whose directory is gone from a stale entry of .gitmodules, which the index lacks.
func (c *Checkouts) isDeleted(k *checkout, dir string) (bool, error) {
	_, isSparse := k.sparse[dir]
	if isSparse || !disk.IsMissing(dir) || !disk.Within(k.top, dir) || !exists(filepath.Join(k.top, ".git")) {
		return false, nil
	}
	entries, err := c.listFiles(Repo{Top: k.top}, "--stage", "--", dir)
	return len(entries) == 1 && strings.HasPrefix(entries[0], submoduleMode), err
}

// isEmptySubmodule finds a submodule that was cloned and never checked out. Its gap belongs to the checkout above it.
func (c *Checkouts) isEmptySubmodule(dir string) bool {
	link, _ := os.ReadFile(filepath.Join(dir, ".git")) // The .git of a repository of its own is a directory.
	return strings.Contains(string(link), "/modules/") && c.isNotCheckedOut(dir)
}

// isNotCheckedOut reports whether a submodule's directory lacks its files. If it holds only hidden ones,
// Git is asked whether those are all.
func (c *Checkouts) isNotCheckedOut(dir string) bool {
	if !isEmpty(dir) || !exists(filepath.Join(dir, ".git")) {
		return isEmpty(dir)
	}
	tracked, err := c.listFiles(Repo{Top: dir})
	isMissing := func(name string) bool { return !exists(filepath.Join(dir, name)) }
	return err != nil || len(tracked) == 0 || slices.ContainsFunc(tracked, isMissing)
}

// isEmpty reports whether a directory exists, and holds only hidden files, if any.
func isEmpty(dir string) bool {
	entries, err := os.ReadDir(dir)
	isVisible := func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") }
	return err == nil && !slices.ContainsFunc(entries, isVisible)
}
