package baseline

import (
	"io/fs"
	"path/filepath"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
)

// movedTo returns the index of the new target that a directory of the base has been renamed to, or -1. That is the one
// with most of its file names. A wrong guess hides nothing, since the objects are then matched one by one.
//
// Only a request that asks for it gets an answer. A diff shows a renamed target as removed and added.
func (c *checkout) movedTo(gone config.Target, pairs []Pair, top string) int {
	if !c.request.PairsMoved || !gone.IsLocal() || !disk.IsMissing(filepath.Join(top, disk.Rel(c.top, gone.Path))) {
		return -1
	}
	best := -1
	most := 0
	for i, pair := range pairs {
		if !pair.isNew || pair.After.Recursive != gone.Recursive || !pair.After.IsLocal() {
			continue
		}
		if shared := sharedFiles(gone.Path, pair.After.Path); shared > most {
			best = i
			most = shared
		}
	}
	return best
}

// sharedFiles counts the files of one directory that another has under the same path.
func sharedFiles(dir, other string) int {
	count := 0
	// What cannot be read is not shared.
	_ = disk.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && !entry.IsDir() && !disk.IsMissing(filepath.Join(other, disk.Rel(dir, path))) {
			count++
		}
		return nil
	})
	return count
}
