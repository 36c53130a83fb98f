package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/lock"
	"gitops-build/internal/mirror"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Scope says what a target may read. Its paths are absolute.
type Scope struct {
	// Root has its symlinks resolved. Messages give paths relative to it.
	Root string
	// Unrestricted allows reads outside Root.
	Unrestricted bool
	// AllowedPaths lists the files and directories given on the command line, which may
	// lie anywhere.
	AllowedPaths []string
	// Lock says which remote content the target may read.
	Lock lock.Policy
	// Mirrors says where that is downloaded from.
	Mirrors mirror.List
}

// Reader reads the files of one target. It is safe for concurrent use.
type Reader struct {
	workspace *Workspace
	scope     Scope
	// label replaces Root in messages.
	label   string
	offline bool
	log     *log
	// pins is shared with every Reader that is made from this one.
	pins *lock.Record
	// mount and hides, if not nil, change which files exist.
	mount *mount
	hides Filter
	// view is as in Filtered.
	view string
}

// Reader returns a Reader with an empty record.
func (w *Workspace) Reader(scope Scope) *Reader {
	return &Reader{workspace: w, scope: scope, log: newLog(), pins: &lock.Record{}}
}

// Fork returns a Reader with the same scope and an empty record, for work that
// several targets share. Each of them then calls MergeInputs.
func (r *Reader) Fork() *Reader {
	fork := *r
	fork.log = newLog()
	return &fork
}

// ForkWithDigests is Fork for work that is kept under the digest of its record, even in a run without a render cache.
// It has its own record of downloads too, which Merge takes over.
func (r *Reader) ForkWithDigests() *Reader {
	fork := r.Fork()
	fork.log.isDigested = true
	fork.pins = &lock.Record{}
	return fork
}

// Inside returns a Reader for a temporary copy of remote content at dir, which
// messages call label. It shares r's record.
func (r *Reader) Inside(dir, label string) *Reader {
	scope := Scope{Root: dir, Lock: r.scope.Lock, Mirrors: r.scope.Mirrors}
	return &Reader{workspace: r.workspace, scope: scope, label: label, offline: r.offline, log: r.log, pins: r.pins}
}

// IsRemote reports whether r reads a copy of remote content, which the user cannot edit.
func (r *Reader) IsRemote() bool { return r.label != "" }

// Root returns the directory that reads are kept under.
func (r *Reader) Root() string { return r.scope.Root }

// Lock returns the lock that downloads must follow.
func (r *Reader) Lock() lock.Policy { return r.scope.Lock }

// Mirrors returns the rules that say where to download from.
func (r *Reader) Mirrors() mirror.List { return r.scope.Mirrors }

// Pins returns the record of the target's downloads.
func (r *Reader) Pins() *lock.Record { return r.pins }

// ScopeKey is equal for two Readers that may read the same under path.
func (r *Reader) ScopeKey(path string) string {
	return fmt.Sprint(r.scope.Root, r.scope.Unrestricted, r.isAllowed(path), r.view)
}

// Name returns path as messages give it.
func (r *Reader) Name(path string) string {
	switch {
	case path == Stdin:
		return "standard input"
	case r.mount.holds(path):
		return r.nameInMount(path)
	case r.label != "":
		return r.label + "/" + disk.Rel(r.scope.Root, path)
	case r.isAllowed(path) && !disk.Within(r.scope.Root, path):
		return path
	}
	return disk.Rel(r.scope.Root, path)
}

func (r *Reader) isAllowed(path string) bool {
	return slices.ContainsFunc(r.scope.AllowedPaths, func(named string) bool { return disk.Within(named, path) })
}

// locate resolves path and refuses it if it is out of scope.
func (r *Reader) locate(path string) (place, error) {
	p := place{resolved: path, kind: r.mount.kindOf(path)}
	var err error
	if p.kind == Missing && !r.mount.holds(path) {
		p, err = r.locateInScope(path)
	}
	if err != nil || r.hides == nil {
		return p, err
	}
	if p.hiddenBecause, err = r.hides(path, p.resolved, p.kind); p.hiddenBecause != "" {
		p.resolved = path
		p.kind = Missing
	}
	return p, err
}

func (r *Reader) locateInScope(path string) (place, error) {
	p, err := r.workspace.resolve(path, 0)
	if err != nil {
		return place{}, r.errorf(path, err)
	}
	r.log.touch(p.links...)
	if p.kind == Missing {
		if p.kind, err = r.kindInGit(p.resolved); err != nil {
			return place{}, r.errorf(path, err)
		}
	}
	inside := disk.Within(r.scope.Root, p.resolved)
	if isGitData(strings.TrimPrefix(p.resolved, r.scope.Root)) {
		return place{}, fault.Errorf("%s is inside .git, which is never read", r.Name(path)).
			WithFix("move the file out of .git")
	}
	if inside || r.scope.Unrestricted || r.isAllowed(path) || r.isAllowed(p.resolved) {
		return p, nil
	}
	how := "is"
	if disk.Within(r.scope.Root, path) {
		how = "leads through a symlink to a place"
	}
	if r.label != "" {
		return place{}, fault.Errorf("%s %s outside its repository", r.Name(path), how).
			WithFix("keep the files of a remote base inside its repository")
	}
	return place{}, fault.Errorf("%s %s outside the root", r.Name(path), how).
		WithFix("move it under the root, name a wider one with --root, or pass --load-restrictor LoadRestrictionsNone")
}

// checkouts is nil for remote content, whose address says whether it has submodules.
func (r *Reader) checkouts() *git.Checkouts {
	if r.IsRemote() {
		return nil
	}
	return r.workspace.Checkouts
}

// kindInGit makes a file outside a sparse checkout exist, so that reading it fails and no render goes on without it.
func (r *Reader) kindInGit(path string) (Kind, error) {
	isFile, isDir, err := r.checkouts().Lookup(path)
	switch {
	case isFile:
		return File, nil
	case isDir:
		return Dir, nil
	}
	return Missing, err
}

func isGitData(path string) bool {
	for name := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		if strings.EqualFold(name, ".git") {
			return true
		}
	}
	return false
}

// Stat says what path leads to, and where.
func (r *Reader) Stat(path string) (Kind, string, error) {
	p, err := r.locate(path)
	if err != nil {
		return Missing, "", err
	}
	r.log.record(Input{Op: opStat, Path: path}, r.describe(p, nil), p.resolved)
	return p.kind, p.resolved, nil
}

// ReadFile returns a file's content, which the caller must not change. The
// error for a missing file wraps fs.ErrNotExist.
func (r *Reader) ReadFile(path string) ([]byte, error) {
	if data, ok := r.log.content(path); ok && r.hides == nil && r.mount == nil {
		return data, nil
	}
	if r.isStream(path) {
		return r.readStream(path)
	}
	p, err := r.locate(path)
	if err != nil {
		return nil, err
	}
	if p.kind != File {
		r.log.record(Input{Op: opStat, Path: path}, r.describe(p, nil), p.resolved)
		return nil, r.errNotAFile(path, p)
	}
	if r.mount.holds(path) {
		return r.readCopy(path)
	}
	if data, ok := r.log.content(path); ok {
		return data, nil
	}
	data, err := r.checkouts().ReadFile(p.resolved)
	if err != nil {
		r.recordFailure(Input{Op: opRead, Path: path}, p)
		return nil, r.errorf(path, err)
	}
	r.log.record(Input{Op: opRead, Path: path}, r.describe(p, data), p.resolved)
	r.log.keep(path, data)
	return data, nil
}

// isStream reports whether path is standard input or a shell's <(command).
func (r *Reader) isStream(path string) bool {
	if path == Stdin || !r.isAllowed(path) {
		return path == Stdin
	}
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

func (r *Reader) readStream(path string) ([]byte, error) {
	r.Unrepeatable()
	data, err := r.workspace.streams.Do(path, func() ([]byte, error) {
		if path == Stdin {
			return disk.ReadAll(r.workspace.Stdin)
		}
		return disk.ReadFile(path)
	})
	if err != nil {
		return nil, r.errorf(path, err)
	}
	return data, nil
}

// List returns the sorted names in a directory, without .git.
func (r *Reader) List(path string) ([]string, error) {
	if r.mount.kindOf(path) != Dir {
		return r.listOnDisk(path)
	}
	names := r.mount.dirs[path]
	if !r.mount.holds(path) && !disk.IsMissing(path) {
		own, err := r.listOnDisk(path)
		if err != nil {
			return nil, err
		}
		names = slices.Concat(own, names)
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

func (r *Reader) listOnDisk(path string) ([]string, error) {
	p, err := r.locate(path)
	if err != nil {
		return nil, err
	}
	names, err := r.checkouts().List(p.resolved)
	if err != nil {
		r.recordFailure(Input{Op: opList, Path: path}, p)
		return nil, r.errorf(path, err)
	}
	names = slices.DeleteFunc(names, isGitData)
	r.log.record(Input{Op: opList, Path: path}, r.describe(p, []byte(strings.Join(names, "/"))), p.resolved)
	return names, nil
}

// ErrMissing returns the error for a path that should exist and does not.
func (r *Reader) ErrMissing(path string) error {
	return fault.Errorf("%s does not exist", r.Name(path)).OfKind(fs.ErrNotExist).
		WithFix("create it, or correct the path")
}

func (r *Reader) errNotAFile(path string, p place) error {
	if p.hiddenBecause != "" {
		return fault.Errorf("%s does not exist for Flux: %s", r.Name(path), p.hiddenBecause).OfKind(fs.ErrNotExist).
			WithFix("make it part of the source, or stop using it")
	}
	switch p.kind {
	case Missing:
		return r.ErrMissing(path)
	case Dir:
		return fault.Errorf("%s is a directory, not a file", r.Name(path)).WithFix("name a file")
	default:
		return fault.Errorf("%s is not a regular file", r.Name(path)).WithFix("replace it with a file")
	}
}

func (r *Reader) errorf(path string, err error) error {
	if git.IsGap(err) {
		return err
	}
	e := fault.Errorf("cannot read %s: %w", r.Name(path), fault.Bare(err)).At(r.Name(path), 0)
	if disk.IsTooLarge(err) {
		return e.WithFix("split it into smaller files")
	}
	return e.WithFix("check the path and its permissions")
}
