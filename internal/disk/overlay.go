package disk

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Unwritten is a file that the functions of this package find, although it is not on the disk.
type Unwritten struct {
	IsExecutable bool
	Read         func() ([]byte, error)
}

// overlay holds the Unwritten files of a directory, by their absolute paths. What the disk has comes first.
type overlay struct {
	files map[string]Unwritten
	// dirs holds the names that each directory gets.
	dirs map[string][]string
	// hasLinks is true if a symlink on the disk may lead to one of the files.
	hasLinks bool
}

// overlays holds each overlay by its directory. Those are temporary, so no two runs in a process share one.
var overlays sync.Map

// Mount adds files to a directory, given by their slash-separated paths in it, until Unmount.
func Mount(dir string, files map[string]Unwritten, hasLinks bool) {
	o := &overlay{files: make(map[string]Unwritten, len(files)), dirs: map[string][]string{}, hasLinks: hasLinks}
	for name, file := range files {
		path := filepath.Join(dir, name)
		o.files[path] = file
		for isNew := true; isNew && path != dir; path = filepath.Dir(path) {
			siblings := o.dirs[filepath.Dir(path)]
			isNew = len(siblings) == 0
			o.dirs[filepath.Dir(path)] = append(siblings, filepath.Base(path))
		}
	}
	overlays.Store(dir, o)
}

// Unmount forgets the Unwritten files in a directory and beneath it.
func Unmount(dir string) {
	for mounted := range overlays.Range {
		if Within(dir, mounted.(string)) {
			overlays.Delete(mounted)
		}
	}
}

// overlayOf returns the overlay that has a file or a directory, or nil. With follows, the path may itself be a symlink.
// It also returns the path without the symlinks on its way.
func overlayOf(path string, follows bool) (*overlay, string) {
	hasLinks := false
	find := func(path string) *overlay {
		for dir, value := range overlays.Range {
			if o := value.(*overlay); Within(dir.(string), path) {
				hasLinks = hasLinks || o.hasLinks
				if _, isFile := o.files[path]; isFile || o.dirs[path] != nil {
					return o
				}
			}
		}
		return nil
	}
	path = filepath.Clean(path)
	if o := find(path); o != nil || !hasLinks {
		return o, path
	}
	if follows {
		path, _ = followOnDisk(path)
	} else {
		dir, _ := followOnDisk(filepath.Dir(path))
		path = filepath.Join(dir, filepath.Base(path))
	}
	return find(path), path
}

// unwrittenInfo describes an entry of an overlay. Its size is not known.
type unwrittenInfo struct {
	name string
	mode fs.FileMode
}

func (i unwrittenInfo) Name() string      { return i.name }
func (unwrittenInfo) Size() int64         { return 0 }
func (i unwrittenInfo) Mode() fs.FileMode { return i.mode }
func (unwrittenInfo) ModTime() time.Time  { return time.Time{} }
func (i unwrittenInfo) IsDir() bool       { return i.mode.IsDir() }
func (unwrittenInfo) Sys() any            { return nil }

func (o *overlay) infoOf(path string) fs.FileInfo {
	info := unwrittenInfo{name: filepath.Base(path), mode: 0o644}
	if file, isFile := o.files[path]; !isFile {
		info.mode = fs.ModeDir | 0o755
	} else if file.IsExecutable {
		info.mode = 0o755
	}
	return info
}

// Stat is os.Stat, and also finds what is Unwritten.
func Stat(path string) (fs.FileInfo, error) { return stat(path, os.Stat, true) }

// Lstat is os.Lstat, and also finds what is Unwritten.
func Lstat(path string) (fs.FileInfo, error) { return stat(path, os.Lstat, false) }

func stat(path string, onDisk func(string) (fs.FileInfo, error), follows bool) (fs.FileInfo, error) {
	info, err := onDisk(path)
	if errors.Is(err, fs.ErrNotExist) {
		if o, at := overlayOf(path, follows); o != nil {
			return o.infoOf(at), nil
		}
	}
	return info, err
}

// ReadDir is os.ReadDir, and also lists what is Unwritten.
func ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	o, at := overlayOf(dir, true)
	if o == nil || o.dirs[at] == nil || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return entries, err
	}
	for _, name := range o.dirs[at] {
		entries = append(entries, fs.FileInfoToDirEntry(o.infoOf(filepath.Join(at, name))))
	}
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(entries, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), nil
}

// readUnwritten reads a file that the disk lacks, or returns errOnDisk.
func readUnwritten(path string, errOnDisk error) ([]byte, error) {
	if o, at := overlayOf(path, true); o != nil && o.dirs[at] == nil && errors.Is(errOnDisk, fs.ErrNotExist) {
		return o.files[at].Read()
	}
	return nil, errOnDisk
}

// FS is os.DirFS for walks and globs, and also has what is Unwritten.
func FS(dir string) fs.FS { return overlayFS(dir) }

type overlayFS string

func (f overlayFS) Open(name string) (fs.File, error) { return os.Open(filepath.Join(string(f), name)) }

func (f overlayFS) Stat(name string) (fs.FileInfo, error) {
	return Stat(filepath.Join(string(f), name))
}

func (f overlayFS) ReadDir(name string) ([]fs.DirEntry, error) {
	return ReadDir(filepath.Join(string(f), name))
}

// WalkDir is filepath.WalkDir, and also visits what is Unwritten.
func WalkDir(dir string, visit fs.WalkDirFunc) error {
	return fs.WalkDir(FS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		return visit(filepath.Join(dir, name), entry, err)
	})
}

// writingOut keeps two goroutines from writing one file.
var writingOut sync.Mutex

// WriteOut puts the Unwritten files at a path or beneath it on the disk, for a program or a library that looks there.
func WriteOut(path string) error {
	writingOut.Lock()
	defer writingOut.Unlock()
	path = Real(path)
	for dir, value := range overlays.Range {
		if !Within(dir.(string), path) && !Within(path, dir.(string)) {
			continue
		}
		o := value.(*overlay)
		for _, at := range slices.Sorted(maps.Keys(o.files)) {
			if !Within(path, at) {
				continue
			}
			if err := o.writeOut(at); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *overlay) writeOut(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	data, err := o.files[path].Read()
	if err != nil {
		return err
	}
	// A child process would inherit the open file for a moment, and a program that is open for writing cannot run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	// A file appears whole, since another target may be reading the base.
	if err := Write(path, bytes.NewReader(data)); err != nil {
		return err
	}
	return os.Chmod(path, o.infoOf(path).Mode())
}
