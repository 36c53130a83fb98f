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

// Copy is a file that a Reader has under a new name.
type Copy struct {
	// From reads the original at Path. It is nil for a file that exists only in memory.
	From *Reader
	Path string
	data []byte
}

// mount holds files that exist only for its Reader. They hide the files on disk that have their names.
type mount struct {
	// dir is the directory that they are in. If name is not empty, the disk lacks it, and messages call it that.
	dir, name string
	files     map[string]Copy
	// dirs holds the entries that each directory gets.
	dirs map[string][]string
}

// newMount takes the files by their slash-separated paths in dir.
func newMount(dir, name string, files map[string]Copy) *mount {
	m := &mount{dir: dir, name: name, files: map[string]Copy{}, dirs: map[string][]string{dir: nil}}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		at := filepath.Join(dir, path)
		m.files[at] = files[path]
		for isNew := true; isNew && at != dir; at = filepath.Dir(at) {
			siblings := m.dirs[filepath.Dir(at)]
			isNew = len(siblings) == 0
			m.dirs[filepath.Dir(at)] = append(siblings, filepath.Base(at))
		}
	}
	return m
}

// Mount returns a Reader that also has a new directory of copies, and that directory. Messages name a copy as its
// original, and the directory as name. key must differ between two mounts that differ.
func (r *Reader) Mount(name, key string, files map[string]Copy) (*Reader, string) {
	// Charts are kept by their path, so two mounts may share one only if they are the same.
	dir := filepath.Join(r.scope.Root, fmt.Sprintf(".copies-%.8x", sha256.Sum256([]byte(key))))
	mounted := *r
	mounted.mount = newMount(dir, name, files)
	mounted.hides = nil
	return &mounted, dir
}

// InMemory returns a Reader that is confined to downloaded files, which messages give as beneath label.
// key is as in Mount.
func (r *Reader) InMemory(label, key string, files map[string][]byte) *Reader {
	copies := make(map[string]Copy, len(files))
	for path, data := range files {
		copies[path] = Copy{data: data}
	}
	mounted, dir := r.Mount(label, key, copies)
	inside := r.Inside(dir, label)
	inside.mount = mounted.mount
	return inside
}

// WithCopies returns a Reader that has copies in a directory, beside the files that r has there.
func (r *Reader) WithCopies(dir string, files map[string]Copy) *Reader {
	all := map[string]Copy{}
	name := ""
	if r.mount != nil {
		name = r.mount.name
		for path, file := range r.mount.files {
			all[disk.Rel(dir, path)] = file
		}
	}
	maps.Copy(all, files)
	with := *r
	with.mount = newMount(dir, name, all)
	return &with
}

// holds reports whether the mount alone knows what a path leads to. m may be nil.
func (m *mount) holds(path string) bool {
	return m != nil && (m.name != "" && disk.Within(m.dir, path) || m.kindOf(path) == File)
}

// kindOf gives Missing if m is nil.
func (m *mount) kindOf(path string) Kind {
	if m == nil {
		return Missing
	}
	if _, isDir := m.dirs[path]; isDir {
		return Dir
	}
	if _, isFile := m.files[path]; isFile {
		return File
	}
	return Missing
}

// readCopy reads a file of the mount. The read of an original goes on r's record.
func (r *Reader) readCopy(path string) ([]byte, error) {
	file := r.mount.files[path]
	if file.From == nil {
		r.log.keep(path, file.data)
		return file.data, nil
	}
	from := *file.From
	from.log = r.log
	return from.ReadFile(file.Path)
}

// nameInMount names a copy as its original, and a directory after the directory of a copy in it.
func (r *Reader) nameInMount(path string) string {
	if file := r.mount.files[path]; file.From != nil {
		return file.From.Name(file.Path)
	}
	for _, entry := range r.mount.dirs[path] {
		if file := r.mount.files[filepath.Join(path, entry)]; file.From != nil {
			return file.From.Name(filepath.Dir(file.Path))
		}
	}
	return strings.TrimSuffix(r.mount.name+"/"+disk.Rel(r.mount.dir, path), "/.")
}

// Filter says why a path is hidden, or returns "". resolved is where its symlinks lead. It is also asked
// about a path that is missing, and may then fail.
type Filter func(path, resolved string, kind Kind) (reason string, err error)

// Filtered returns a Reader to which the paths that hides refuses do not exist. view names it, and must differ between
// two Readers that see different files.
func (r *Reader) Filtered(view string, hides Filter) *Reader {
	filtered := *r
	filtered.view = view
	filtered.hides = hides
	return &filtered
}

// Unfiltered returns a Reader that hides nothing.
func (r *Reader) Unfiltered() *Reader { return r.Filtered("", nil) }

// IsHidden reports whether a path is missing only because of a Filter.
func (r *Reader) IsHidden(path string) bool {
	p, _ := r.locate(path) // A path that cannot be located fails when it is read.
	return p.hiddenBecause != ""
}
