package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gitops-build/internal/disk"
	"gitops-build/internal/memo"
)

// Checkouts knows what the checkouts on the disk lack: their empty submodules, and the files outside
// a sparse checkout. Paths given to it are absolute, with their symlinks resolved. A nil *Checkouts
// knows of no gaps.
type Checkouts struct {
	listSparse func(Repo) (sparse, submodules []entry, err error)
	// listFiles runs git ls-files.
	listFiles func(r Repo, args ...string) ([]string, error)
	byDir     memo.Map[string, *checkout]
	exports   sync.Map // top to *checkout
}

// NewCheckouts looks at each checkout when it is first asked about it.
func NewCheckouts(ctx context.Context) *Checkouts {
	return &Checkouts{
		listSparse: func(r Repo) ([]entry, []entry, error) { return r.sparseEntries(ctx) },
		listFiles: func(r Repo, args ...string) ([]string, error) {
			listing, err := r.run(ctx, append([]string{"--literal-pathspecs", "ls-files", "-z"}, args...)...)
			return splitNul(listing), err
		},
	}
}

// checkout is a work tree, or a commit that Export has written.
type checkout struct {
	top             string
	emptySubmodules []string
	// sparse holds the entries that are not on the disk, by path, and children the names in each directory above them.
	sparse   map[string]entry
	children map[string][]string
	// export is nil for a work tree.
	export *export
}

// Lookup says what Git has at a path that is not on the disk. The error is a Gap if that cannot be known.
func (c *Checkouts) Lookup(path string) (isFile, isDir bool, err error) {
	k, err := c.holding(filepath.Dir(path))
	if k == nil {
		return false, false, err
	}
	for _, submodule := range k.emptySubmodules {
		if disk.Within(submodule, path) {
			return false, false, k.submoduleGap(submodule)
		}
	}
	for above := path; len(k.sparse) > 0 && above != k.top; above = filepath.Dir(above) {
		if e, ok := k.sparse[above]; ok && (e.mode == symlinkMode || e.mode == submoduleMode) {
			return false, false, k.gap(Sparse, above)
		}
	}
	_, isFile = k.sparse[path]
	return isFile, len(k.children[path]) > 0, nil
}

// Explain returns a Gap if Git has, or may have, a path that is not on the disk. It follows a symlink that leads there.
func (c *Checkouts) Explain(path string) error {
	if !disk.IsMissing(path) {
		return nil
	}
	path, _ = disk.FollowDangling(path)
	isFile, isDir, err := c.Lookup(path)
	if isFile || isDir {
		k, _ := c.holding(filepath.Dir(path)) // Lookup has found it.
		return k.gap(Sparse, path)
	}
	return err
}

// CheckWhole is Explain, and also returns a Gap if a sparse checkout leaves out anything beneath path.
func (c *Checkouts) CheckWhole(path string) error {
	if err := c.Explain(path); err != nil {
		return err
	}
	k, err := c.holding(path)
	if k != nil && len(k.children[path]) > 0 {
		for len(k.children[path]) > 0 {
			path = filepath.Join(path, k.children[path][0])
		}
		if slices.Contains(k.emptySubmodules, path) {
			return k.submoduleGap(path)
		}
		return k.gap(Sparse, path)
	}
	return err
}

// List returns the sorted names in a directory, with those that a sparse checkout leaves out.
func (c *Checkouts) List(dir string) ([]string, error) {
	k, err := c.holding(dir)
	if err != nil {
		return nil, err
	}
	var names []string
	if k != nil {
		if i := slices.IndexFunc(k.emptySubmodules, func(submodule string) bool { return disk.Within(submodule, dir) }); i >= 0 {
			return nil, k.submoduleGap(k.emptySubmodules[i])
		}
		names = slices.Clone(k.children[dir])
	}
	entries, err := disk.ReadDir(dir)
	if err != nil && (len(names) == 0 || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	for _, e := range entries {
		names = append(names, e.Name())
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// ReadFile returns a file's content. If only Git has it, it is fetched for an exported commit, and a Gap otherwise.
func (c *Checkouts) ReadFile(path string) ([]byte, error) {
	data, readErr := disk.ReadFile(path)
	cause := LFS
	if errors.Is(readErr, fs.ErrNotExist) {
		cause = Sparse
	} else if readErr != nil || !IsPointer(data) {
		return data, readErr
	}
	k, err := c.holding(filepath.Dir(path))
	switch {
	case err != nil:
		return nil, err
	case k == nil && cause == LFS:
		return nil, Gap{Cause: LFS, Name: filepath.Base(path)}
	case k == nil || cause == Sparse && k.sparse[path] == entry{}:
		return nil, readErr
	case k.export != nil:
		return k.export.read(path)
	}
	return nil, k.gap(cause, path)
}

// Ignores reports whether Git is known to ignore a file or a symlink.
func (c *Checkouts) Ignores(path string) bool {
	top := Top(filepath.Dir(path))
	if c == nil || top == "" {
		return false
	}
	ignored, err := c.listFiles(Repo{Top: top}, "--others", "--ignored", "--exclude-standard", "--", path)
	return err == nil && len(ignored) > 0
}

// IsExported reports whether a directory belongs to a commit that Export has written.
func (c *Checkouts) IsExported(dir string) bool {
	k, _ := c.holding(dir) // Only a work tree can fail to be inspected.
	return k != nil && k.export != nil
}

// holding returns the innermost checkout that holds a directory, or nil.
func (c *Checkouts) holding(dir string) (*checkout, error) {
	if c == nil {
		return nil, nil
	}
	return c.byDir.Do(dir, func() (*checkout, error) {
		if k, ok := c.exports.Load(dir); ok {
			return k.(*checkout), nil
		}
		// An archive of the sources has .gitmodules and no .git.
		if exists(filepath.Join(dir, ".git")) && !c.isEmptySubmodule(dir) || exists(filepath.Join(dir, ".gitmodules")) {
			return c.inspect(dir)
		}
		if filepath.Dir(dir) == dir {
			return nil, nil
		}
		return c.holding(filepath.Dir(dir))
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (c *Checkouts) inspect(top string) (*checkout, error) {
	sparse, submodules, err := c.listSparse(Repo{Top: top})
	if err != nil {
		return nil, err
	}
	k := newCheckout(top, sparse)
	return k, c.findEmptySubmodules(k, submodules)
}

func newCheckout(top string, sparse []entry) *checkout {
	k := &checkout{top: top, sparse: map[string]entry{}, children: map[string][]string{}}
	for _, e := range sparse {
		path := filepath.Join(top, e.name)
		k.sparse[path] = e
		k.addAbsent(path)
	}
	return k
}

// addAbsent makes the directories above a path list it, although it is not on the disk.
func (k *checkout) addAbsent(path string) {
	for isNew := true; isNew && path != k.top; path = filepath.Dir(path) {
		siblings := k.children[filepath.Dir(path)]
		isNew = len(siblings) == 0
		k.children[filepath.Dir(path)] = append(siblings, filepath.Base(path))
	}
}

func (k *checkout) gap(cause Cause, path string) Gap {
	return Gap{Cause: cause, Name: disk.Rel(k.top, path)}
}

func (k *checkout) submoduleGap(path string) Gap {
	if k.export != nil && !k.export.isEmptyInWorkTree(path) {
		return k.gap(SubmoduleCommit, path)
	}
	return k.gap(Submodule, path)
}

// sparseEntries returns the entries of the index that a sparse checkout leaves out, and the submodules
// inside it, since .gitmodules may be left out too. For other checkouts it does not run git.
func (r Repo) sparseEntries(ctx context.Context) (sparse, submodules []entry, err error) {
	gitDir := filepath.Join(r.Top, ".git")
	if link, err := os.ReadFile(gitDir); err == nil {
		if gitDir = strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")); !filepath.IsAbs(gitDir) {
			gitDir = filepath.Join(r.Top, gitDir)
		}
	}
	if _, err := os.Stat(filepath.Join(gitDir, "info", "sparse-checkout")); err != nil {
		return nil, nil, nil //nolint:nilerr // Without that file, the checkout is not sparse.
	}
	listing, err := r.run(ctx, "ls-files", "-z", "-t", "--stage")
	for _, line := range splitNul(listing) {
		details, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(details)
		switch e := (entry{name: name, mode: fields[1], object: fields[2]}); {
		case fields[0] == "S" && disk.IsMissing(filepath.Join(r.Top, name)):
			sparse = append(sparse, e)
		case e.mode == submoduleMode:
			submodules = append(submodules, e)
		}
	}
	return sparse, submodules, err
}
