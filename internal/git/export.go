package git

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/memo"
)

// entry is a file, symlink or submodule of a commit.
type entry struct{ name, mode, object string }

const (
	executableMode = "100755"
	symlinkMode    = "120000"
	submoduleMode  = "160000"
)

// Export says which commit to write where.
type Export struct {
	Commit, Dir string
	// MayFetch allows fetching a commit that a submodule's clone lacks.
	MayFetch bool
	// MayDiffer, if not nil, tells the paths of the work tree that are likely to hold something else than the commit.
	MayDiffer func(path string) bool
}

// export is a commit on the disk.
type export struct {
	repo    Repo
	dir     string
	entries map[string]entry
	// read returns the content of a file that was left out, or written as a pointer.
	read func(path string) ([]byte, error)
	// fill writes every file, and replaces the pointers with their content.
	fill func() error
}

// Export gives a new directory the files of a commit, and downloads as little as it can. It writes only symlinks and
// the files that Git converts on checkout. The others are read when package disk is asked for them. It leaves out
// what the sparse checkout of the work tree leaves out. For a file of Git LFS, or a blob that a partial
// clone lacks, it writes a pointer. ReadFile fetches any of these when it is asked for one.
func (c *Checkouts) Export(ctx context.Context, r Repo, to Export) error {
	workTree, err := c.holding(r.Top)
	if err != nil {
		return err
	}
	entries, err := r.entries(ctx, to.Commit)
	if err != nil {
		return err
	}
	var missing map[string]bool
	var asking errgroup.Group
	asking.Go(func() (err error) {
		missing, err = r.missingBlobs(ctx, to.Commit)
		return err
	})
	isConverted, err := r.converted(ctx, to, entries)
	if err = cmp.Or(asking.Wait(), err); err != nil {
		return err
	}
	var written, unwritten, sparse, deferred []entry
	for _, e := range entries {
		_, isSparse := workTree.sparse[filepath.Join(r.Top, e.name)]
		switch {
		case isSparse:
			sparse = append(sparse, e)
		case missing[e.object] && e.mode != symlinkMode && !isLikelyRead(e.name):
			deferred = append(deferred, e)
		case missing[e.object] || e.mode == symlinkMode || e.mode == submoduleMode || isConverted(e):
			written = append(written, e)
		default:
			unwritten = append(unwritten, e)
		}
	}
	k := newCheckout(to.Dir, sparse)
	k.export = newExport(ctx, r, to.Dir, entries)
	c.exports.Store(to.Dir, k)
	hasLinks := slices.ContainsFunc(written, func(e entry) bool { return e.mode == symlinkMode })
	disk.Mount(to.Dir, r.blobsOf(ctx, unwritten, to.MayDiffer), hasLinks)
	if err := r.write(ctx, to, withAttributes(written, unwritten)); err != nil {
		return err
	}
	for _, e := range deferred {
		if err := writePointer(filepath.Join(to.Dir, e.name), e); err != nil {
			return err
		}
	}
	return c.exportSubmodules(ctx, k, written, to)
}

func (c *Checkouts) exportSubmodules(ctx context.Context, k *checkout, entries []entry, to Export) error {
	for _, e := range entries {
		if e.mode != submoduleMode {
			continue
		}
		module := Repo{Top: filepath.Join(k.export.repo.Top, e.name)}
		own := to
		own.Commit = e.object
		own.Dir = filepath.Join(k.top, e.name)
		isCloned := Top(module.Top) == module.Top
		if !isCloned || !module.hasCommit(ctx, e.object) && (!to.MayFetch || !module.Fetch(ctx, e.object)) {
			k.emptySubmodules = append(k.emptySubmodules, own.Dir)
		} else if err := c.Export(ctx, module, own); err != nil {
			return err
		}
	}
	return nil
}

// isLikelyRead picks the files that a partial clone fetches together, which is much faster than one at a time.
// They include the config, the lock and Git's own settings, which are read straight from the disk.
func isLikelyRead(name string) bool {
	return strings.HasPrefix(path.Base(name), ".") || slices.Contains([]string{".yaml", ".yml", ".tpl", ".lock"}, path.Ext(name))
}

func (r Repo) entries(ctx context.Context, commit string) ([]entry, error) {
	listing, err := r.run(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	var entries []entry
	for _, line := range splitNul(listing) {
		details, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(details)
		if !filepath.IsLocal(name) {
			return nil, fault.Errorf("the commit has a path outside the repository: %q", name).WithFix("run git fsck")
		}
		entries = append(entries, entry{name: name, mode: fields[0], object: fields[2]})
	}
	return entries, err
}

// missingBlobs returns the objects of a commit that a partial clone has not downloaded.
func (r Repo) missingBlobs(ctx context.Context, commit string) (map[string]bool, error) {
	if r.ask(ctx, "config", "--get-regexp", `^(remote\..*\.promisor|extensions\.partialclone)$`) == "" {
		return nil, nil
	}
	objects, err := r.run(ctx, "rev-list", "--objects", "--no-walk", "--missing=print", commit)
	missing := map[string]bool{}
	for line := range strings.SplitSeq(objects, "\n") {
		if object, ok := strings.CutPrefix(line, "?"); ok {
			missing[object] = true
		}
	}
	return missing, err
}

// writePointer stands in for a blob in the way that Git LFS does.
func writePointer(path string, e entry) error {
	mode := os.FileMode(0o600)
	if e.mode == executableMode {
		mode = 0o700
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(pointerStart+"\noid sha256:"+e.object+"\n"), mode)
}

func newExport(ctx context.Context, r Repo, dir string, entries []entry) *export {
	x := &export{repo: r, dir: dir, entries: make(map[string]entry, len(entries))}
	for _, e := range entries {
		x.entries[filepath.Join(dir, e.name)] = e
	}
	var contents memo.Map[string, []byte]
	x.read = func(path string) ([]byte, error) {
		return contents.Do(path, func() ([]byte, error) { return x.fetch(ctx, x.entries[path]) })
	}
	x.fill = sync.OnceValue(func() error { return cmp.Or(x.replacePointers(), disk.WriteOut(dir)) })
	return x
}

func (x *export) fetch(ctx context.Context, e entry) ([]byte, error) {
	data, err := x.repo.output(ctx, "cat-file", "--filters", "--path="+e.name, e.object)
	if err == nil && IsPointer(data) {
		return nil, Gap{Cause: LFS, Name: e.name}
	}
	return data, err
}

// replacePointers leaves alone the files that the work tree has as pointers too.
func (x *export) replacePointers() error {
	for path, e := range x.entries {
		if !holdsPointer(path) || holdsPointer(filepath.Join(x.repo.Top, e.name)) {
			continue
		}
		data, err := x.read(path)
		if err == nil {
			err = disk.Write(path, bytes.NewReader(data))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func holdsPointer(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() >= maxPointerSize {
		return false
	}
	data, err := os.ReadFile(path)
	return err == nil && IsPointer(data)
}

func (x *export) isEmptyInWorkTree(dir string) bool {
	return isEmpty(filepath.Join(x.repo.Top, disk.Rel(x.dir, dir)))
}

// Fill writes all the files of the exports in or above a directory, for a program that reads the disk itself.
func (c *Checkouts) Fill(dir string) error {
	if c == nil {
		return nil
	}
	for _, value := range c.exports.Range {
		if k := value.(*checkout); disk.Within(k.top, dir) || disk.Within(dir, k.top) {
			if err := k.export.fill(); err != nil {
				return err
			}
		}
	}
	return nil
}
