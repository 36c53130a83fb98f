package flux

import (
	"cmp"
	"path/filepath"
	"slices"

	"gitops-build/internal/disk"
	"gitops-build/internal/workspace"
)

// sourceFolder is the content of a Flux source, as kustomize-controller would unpack it.
type sourceFolder struct {
	// absence says why the content is not available, or is empty.
	absence string
	files   *workspace.Reader
	dir     string
	// key is equal for sources with the same content.
	key         string
	ignore      *workspace.SourceIgnore
	hasIncludes bool
	// sparse holds the only directories that a sparse checkout has, or is empty.
	sparse []string
}

// join returns the directory of a spec.path, which cannot leave the source.
func (s sourceFolder) join(path string) string {
	return filepath.Join(s.dir, filepath.Clean(string(filepath.Separator)+filepath.FromSlash(path)))
}

// has reports whether the source's artifact has a directory. It lacks one whose files are all ignored.
func (s sourceFolder) has(dir string) (bool, error) {
	overlaps := func(kept string) bool { return disk.Within(kept, dir) || disk.Within(dir, kept) }
	if len(s.sparse) > 0 && !slices.ContainsFunc(s.sparse, overlaps) {
		return false, nil
	}
	if kind, _, err := s.files.Stat(dir); err != nil || kind != workspace.Dir || s.ignore == nil {
		return kind == workspace.Dir, err
	}
	if isListed, err := s.ignore.Lists(dir, true); err != nil || !isListed {
		return true, err
	}
	files, err := s.filesIn(dir)
	return len(files) > 0, err
}

// filesIn returns the files in a directory, and beneath it.
func (s sourceFolder) filesIn(dir string) ([]string, error) {
	names, err := s.files.List(dir)
	var files []string
	for _, name := range names {
		kind, path, statErr := s.files.Stat(filepath.Join(dir, name))
		var more []string
		switch kind {
		case workspace.File:
			more = []string{path}
		case workspace.Dir:
			more, statErr = s.filesIn(path)
		}
		files = append(files, more...)
		err = cmp.Or(err, statErr)
	}
	return files, err
}

// folderAt returns a directory without the files that Flux would ignore. ignore is the source's spec.ignore.
func (f *Reconciler) folderAt(dir, ignore string) sourceFolder {
	key := dir + "\x00" + ignore
	folder, _ := f.folders.Do(key, func() (sourceFolder, error) {
		rules := workspace.NewSourceIgnore(f.Files, dir, ignore)
		return sourceFolder{files: f.Files.Filtered(rules.Hides), dir: dir, key: key, ignore: rules}, nil
	})
	return folder
}
