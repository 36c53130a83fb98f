package workspace

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gitops-build/internal/disk"
)

// mount is a directory that exists only for its reader, and holds other files under new names.
type mount struct {
	dir, name string
	// files holds the true path of each file, and dirs the entries of each directory.
	files map[string]string
	dirs  map[string][]string
}

// Mount returns a Reader that also has a directory of copies, and that directory. files holds the true path of
// each copy, by its path in the directory. Messages name a copy as its original, and the directory as name.
func (r *Reader) Mount(name string, files map[string]string) (*Reader, string) {
	paths := slices.Sorted(maps.Keys(files))
	// Charts are kept by their path, so two mounts may share one only if they are the same.
	dir := filepath.Join(r.scope.Root, fmt.Sprintf(".copies-%.8x", sha256.Sum256(fmt.Append(nil, files))))
	m := &mount{dir: dir, name: name, files: map[string]string{}, dirs: map[string][]string{dir: nil}}
	for _, path := range paths {
		at := filepath.Join(dir, path)
		m.files[at] = files[path]
		for isNew := true; isNew && at != dir; at = filepath.Dir(at) {
			siblings := m.dirs[filepath.Dir(at)]
			m.dirs[filepath.Dir(at)], isNew = append(siblings, filepath.Base(at)), len(siblings) == 0
		}
	}
	mounted := *r
	mounted.mount, mounted.hides = m, nil
	return &mounted, dir
}

func (m *mount) holds(path string) bool { return m != nil && disk.Within(m.dir, path) }

func (m *mount) kindOf(path string) Kind {
	if _, isDir := m.dirs[path]; isDir {
		return Dir
	}
	if m.files[path] != "" {
		return File
	}
	return Missing
}

// Original returns the true path of a copy in a mounted directory, and any other path as it is.
func (r *Reader) Original(path string) string {
	if r.mount.holds(path) && r.mount.files[path] != "" {
		return r.mount.files[path]
	}
	return path
}

// nameInMount names a directory after the directory of a file in it.
func (r *Reader) nameInMount(path string) string {
	if r.mount.kindOf(path) == File {
		return r.Name(r.mount.files[path])
	}
	for _, entry := range r.mount.dirs[path] {
		if original := r.mount.files[filepath.Join(path, entry)]; original != "" {
			return r.Name(filepath.Dir(original))
		}
	}
	return strings.TrimSuffix(r.mount.name+"/"+disk.Rel(r.mount.dir, path), "/.")
}

// Filter says why a path is hidden, or returns "". resolved is where its symlinks lead.
type Filter func(path, resolved string, kind Kind) (reason string, err error)

// Filtered returns a Reader to which the paths that hides refuses do not exist.
func (r *Reader) Filtered(hides Filter) *Reader {
	filtered := *r
	filtered.hides = hides
	return &filtered
}

// Unfiltered returns a Reader that hides nothing.
func (r *Reader) Unfiltered() *Reader { return r.Filtered(nil) }
