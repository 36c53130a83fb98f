// Package workspace is the only way for a render to read an input: a file, a URL
// or a Git repository. It confines each read to the target's root, records it for
// the cache and for --changed-since, and enforces --offline.
package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gitops-build/internal/cache"
	"gitops-build/internal/disk"
	"gitops-build/internal/git"
	"gitops-build/internal/memo"
)

// Workspace is what the Readers of one run share. The zero value is ready to use.
// Close removes its clones.
type Workspace struct {
	// Stdin is what the path Stdin reads. It may be nil if no target has that path.
	Stdin io.Reader
	// Offline forbids downloads and clones.
	Offline bool
	// CAFiles are trusted beside the system's CAs.
	CAFiles []string
	// Store keeps the downloads that a lock pins. It may be nil.
	Store *cache.Cache
	// SkipDigests leaves the content of files out of each record. It is for a run without a render cache.
	SkipDigests bool
	// Checkouts, if not nil, makes a read fail on what Git has and the checkout lacks.
	Checkouts *git.Checkouts

	dirs      sync.Map // path to place, for directories only
	streams   memo.Map[string, []byte]
	digests   memo.Map[digestKey, string]
	downloads memo.Map[string, []byte]
	searches  memo.Map[searchKey, []string]
	clones    memo.Map[cloneKey, clone]
	cloneDirs sync.Map // path to nothing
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
	// hiddenBecause says why a Filter has made the path count as missing.
	hiddenBecause string
}

var errLinkLoop = errors.New("its symlinks form a loop")

const maxLinks = 40

// resolve is filepath.EvalSymlinks, but it also names the links that it
// follows and copes with a path that is missing.
func (w *Workspace) resolve(path string, depth int) (place, error) {
	if known, ok := w.dirs.Load(path); ok {
		return known.(place), nil
	}
	if filepath.Dir(path) == path {
		return place{resolved: path, kind: Dir}, nil
	}
	parent, err := w.resolve(filepath.Dir(path), depth)
	if err != nil {
		return place{}, err
	}
	p := place{resolved: filepath.Join(parent.resolved, filepath.Base(path)), links: parent.links}
	if parent.kind != Dir {
		return p, nil
	}
	info, err := disk.Lstat(p.resolved)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return place{}, err
	case err != nil:
		p.kind = Missing
	case info.Mode()&fs.ModeSymlink != 0:
		if p, err = w.follow(p, depth+1); err != nil {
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
		w.dirs.Store(path, p)
	}
	return p, nil
}

func (w *Workspace) follow(link place, depth int) (place, error) {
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
		next, err := w.resolve(filepath.Join(at.resolved, name), depth)
		if err != nil {
			return place{}, err
		}
		at = place{resolved: next.resolved, kind: next.kind, links: append(at.links, next.links...)}
	}
	return at, nil
}
