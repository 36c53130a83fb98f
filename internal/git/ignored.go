package git

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Ignored holds the absolute paths of the files and directories that Git ignores.
type Ignored map[string]bool

// Ignored returns what the work tree has and Git ignores.
func (r Repo) Ignored(ctx context.Context) (Ignored, error) {
	paths, err := r.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, nil // Without git, the work tree is only a directory.
	}
	ignored := Ignored{}
	for _, path := range splitNul(paths) {
		ignored[filepath.Join(r.Top, path)] = true
	}
	return ignored, err
}

// Holds reports whether Git ignores a path, or a directory above it.
func (i Ignored) Holds(path string) bool {
	for ; len(i) > 0 && path != filepath.Dir(path); path = filepath.Dir(path) {
		if i[path] {
			return true
		}
	}
	return false
}

// Tracking is what Git makes of a file or a directory.
type Tracking int

// The kinds of Tracking. A directory is tracked if any file in it is.
const (
	Tracked Tracking = iota
	Untracked
	Excluded
)

// Tracking tells whether Git tracks a path, would add it, or ignores it.
func (r Repo) Tracking(ctx context.Context, path string) (Tracking, error) {
	listing, err := r.run(ctx, "--literal-pathspecs", "ls-files", "-z", "-t",
		"--cached", "--others", "--exclude-standard", "--", path)
	if errors.Is(err, exec.ErrNotFound) {
		return Tracked, nil // Without git, the work tree is only a directory.
	}
	entries := splitNul(listing)
	switch {
	case err != nil || slices.ContainsFunc(entries, func(entry string) bool { return !strings.HasPrefix(entry, "?") }):
		return Tracked, err
	case len(entries) > 0:
		return Untracked, nil
	}
	return Excluded, nil
}
