// Package input is how a render reads files. It keeps each read under the
// target's root and records it, for the cache and for --changed-since.
package input

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
)

// Files is what the Readers of one run share. The zero value is ready to use.
type Files struct {
	dirs    sync.Map // path to place, for folders only
	streams memo.Map[string, []byte]
	digests memo.Map[digestKey, string]
}

// Kind is what a path leads to.
type Kind int

// The kinds. Other is a pipe, a socket or a device.
const (
	Missing Kind = iota
	File
	Dir
	Other
)

// place is where a path leads.
type place struct {
	resolved string
	kind     Kind
	// links lists the symlinks on the way.
	links []string
}

var (
	errLinkLoop = errors.New("its symlinks form a loop")
	errTooLarge = errors.New("it is larger than the limit of 256 MiB")
)

const maxLinks = 40

// resolve is filepath.EvalSymlinks, but it also names the links that it
// follows and copes with a path that is missing.
func (f *Files) resolve(path string, depth int) (place, error) {
	if known, ok := f.dirs.Load(path); ok {
		return known.(place), nil
	}
	if filepath.Dir(path) == path {
		return place{resolved: path, kind: Dir}, nil
	}
	parent, err := f.resolve(filepath.Dir(path), depth)
	if err != nil {
		return place{}, err
	}
	p := place{resolved: filepath.Join(parent.resolved, filepath.Base(path)), links: parent.links}
	if parent.kind != Dir {
		return p, nil
	}
	info, err := os.Lstat(p.resolved)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return place{}, err
	case err != nil:
		p.kind = Missing
	case info.Mode()&fs.ModeSymlink != 0:
		if p, err = f.follow(p, depth+1); err != nil {
			return place{}, err
		}
	case info.IsDir():
		p.kind = Dir
	case info.Mode().IsRegular():
		p.kind = File
	default:
		p.kind = Other
	}
	if p.kind == Dir {
		f.dirs.Store(path, p)
	}
	return p, nil
}

func (f *Files) follow(link place, depth int) (place, error) {
	if depth > maxLinks {
		return place{}, errLinkLoop
	}
	target, err := os.Readlink(link.resolved)
	if err != nil {
		return place{}, err
	}
	at := place{resolved: filepath.Dir(link.resolved), kind: Dir, links: append(slices.Clip(link.links), link.resolved)}
	if filepath.IsAbs(target) {
		volume := filepath.VolumeName(target)
		at.resolved, target = volume+string(filepath.Separator), target[len(volume):]
	}
	// One name at a time, since ".." after a link leaves the link's target.
	for name := range strings.SplitSeq(filepath.ToSlash(target), "/") {
		next, err := f.resolve(filepath.Join(at.resolved, name), depth)
		if err != nil {
			return place{}, err
		}
		at = place{resolved: next.resolved, kind: next.kind, links: append(at.links, next.links...)}
	}
	return at, nil
}

// ReadFile reads a whole file, up to manifest.MaxSize, with no confinement.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.Size() > manifest.MaxSize:
		return nil, errTooLarge
	case !info.Mode().IsRegular():
		return ReadAll(file)
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// ReadAll reads a stream, up to manifest.MaxSize.
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, manifest.MaxSize+1))
	if len(data) > manifest.MaxSize {
		return nil, errTooLarge
	}
	return data, err
}

// IsTooLarge reports whether err is a refusal of input past manifest.MaxSize.
func IsTooLarge(err error) bool { return errors.Is(err, errTooLarge) }
