package workspace

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"gitops-build/internal/disk"
	"gitops-build/internal/memo"
)

// SourceIgnore tells which files beneath a directory Flux leaves out of the artifact that it makes from it.
type SourceIgnore struct {
	files *Reader
	top   string
	// extra holds the patterns of the source's spec.ignore, which come last.
	extra     []gitignore.Pattern
	patterns  memo.Map[string, []gitignore.Pattern]
	byDefault memo.Map[namedEntry, bool]
}

type namedEntry struct {
	name  string
	isDir bool
}

// NewSourceIgnore reads each .sourceignore beneath top when it is first needed. extra is the source's spec.ignore.
func NewSourceIgnore(files *Reader, top, extra string) *SourceIgnore {
	return &SourceIgnore{files: files, top: top, extra: sourceignore.ReadPatterns(strings.NewReader(extra), nil)}
}

// Lists reports whether one of the user's patterns matches a path.
func (s *SourceIgnore) Lists(path string, isDir bool) (bool, error) {
	patterns, err := s.patternsFor(path)
	return sourceignore.NewMatcher(patterns).Match(s.steps(path), isDir), err
}

var (
	gitPatterns    = sourceignore.VCSPatterns(nil)
	defaultMatcher = sourceignore.NewMatcher(slices.Concat(gitPatterns, sourceignore.DefaultPatterns(nil)))
)

// Hides is a Filter. A directory is never hidden by a pattern, since a later one may bring back a file in it.
func (s *SourceIgnore) Hides(path, resolved string, kind Kind) (string, error) {
	switch {
	case kind == Missing:
		return "", nil
	case !disk.Within(s.top, path):
		return "it is outside the Kustomization's source", nil
	case resolved != path:
		return "Flux leaves symlinks out of a source", nil
	case kind == Dir:
		return "", nil
	}
	patterns, err := s.patternsFor(path)
	switch {
	case len(patterns) == 0 && s.isLeftOutByDefault(path):
		return "Flux leaves such files out unless the source has ignore rules of its own", err
	case len(patterns) > 0 && sourceignore.NewMatcher(slices.Concat(gitPatterns, patterns)).Match(s.steps(path), false):
		return "a .sourceignore or the source's spec.ignore lists it", err
	}
	return "", err
}

// isLeftOutByDefault asks about each name on a file's path once, since the default patterns go by one name each.
func (s *SourceIgnore) isLeftOutByDefault(path string) bool {
	steps := s.steps(path)
	for i, name := range steps {
		entry := namedEntry{name: name, isDir: i < len(steps)-1}
		isListed, _ := s.byDefault.Do(entry, func() (bool, error) {
			return defaultMatcher.Match([]string{name}, entry.isDir), nil
		})
		if isListed {
			return true
		}
	}
	return false
}

func (s *SourceIgnore) steps(path string) []string {
	if path == s.top {
		return nil
	}
	return strings.Split(strings.TrimLeft(filepath.ToSlash(strings.TrimPrefix(path, s.top)), "/"), "/")
}

func (s *SourceIgnore) patternsFor(path string) ([]gitignore.Pattern, error) {
	patterns, err := s.patternsIn(filepath.Dir(path))
	return slices.Concat(patterns, s.extra), err
}

// patternsIn returns the patterns of a directory, after those of the directories above it.
func (s *SourceIgnore) patternsIn(dir string) ([]gitignore.Pattern, error) {
	if !disk.Within(s.top, dir) {
		return nil, nil
	}
	return s.patterns.Do(dir, func() (above []gitignore.Pattern, err error) {
		if dir != s.top {
			if above, err = s.patternsIn(filepath.Dir(dir)); err != nil {
				return nil, err
			}
		}
		data, err := s.files.ReadFile(filepath.Join(dir, sourceignore.IgnoreFile))
		if errors.Is(err, fs.ErrNotExist) {
			return above, nil
		}
		return slices.Concat(above, sourceignore.ReadPatterns(bytes.NewReader(data), s.steps(dir))), err
	})
}
