package flux

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"gitops-build/internal/workspace"
)

// sourceFolder is the content of a Flux source, as kustomize-controller would unpack it.
type sourceFolder struct {
	// absence says why the content is not available, or is empty. isMissing is true if Flux lacks it too, and
	// isDownloadable if a download would have got it.
	absence                   string
	isMissing, isDownloadable bool
	files                     *workspace.Reader
	dir                       string
	// key is equal for sources with the same content.
	key    string
	ignore *workspace.SourceIgnore
	// isFetched is true if some of the content has been downloaded, and revision is then that of the source itself.
	isFetched bool
	revision  string
	// complete, if not nil, gets what is absent or left out so far, since that takes work or a download.
	complete func(context.Context, completion) (sourceFolder, error)
}

// completion is how a source is completed.
type completion struct {
	mayDownload bool
	// depth counts the sources that lead to this one.
	depth int
}

// errIncluded is the error of a look at files that a source includes from another, before it is completed.
var errIncluded = errors.New("it needs files that the source includes")

// read calls use with the source's files, and returns the folder that it has used. It leaves an include alone unless
// use needs it. If that or the source is not available, the result has an absence.
func (s sourceFolder) read(ctx context.Context, c completion, use func(sourceFolder) error) (sourceFolder, error) {
	if s.absence == "" {
		if err := use(s); s.complete == nil || !errors.Is(err, errIncluded) {
			return s, err
		}
	}
	if s.complete == nil {
		return s, nil
	}
	completed, err := s.complete(ctx, c)
	if err != nil {
		return sourceFolder{}, err
	}
	return completed.read(ctx, c, use)
}

// join returns the directory of a spec.path, which cannot leave the source.
func (s sourceFolder) join(path string) string {
	return filepath.Join(s.dir, filepath.Clean(string(filepath.Separator)+filepath.FromSlash(path)))
}

// has reports whether the source's artifact has a directory. It lacks one whose files are all ignored.
func (s sourceFolder) has(dir string) (bool, error) {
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

func (s sourceFolder) copyOf(path string) workspace.Copy {
	return workspace.Copy{From: s.files, Path: path}
}
