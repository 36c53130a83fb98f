// Package disk reads files within the size limit, and writes them so that no
// reader ever sees half of one.
package disk

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Staged is a file's new content, written beside it and not yet in its place.
type Staged struct {
	temp, path string
}

// Stage writes the content that path will get. An existing file keeps its
// mode, and a symlink is written through.
func Stage(path string, content io.WriterTo) (Staged, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return Staged{}, err
	}
	staged := Staged{temp: filepath.Join(filepath.Dir(path), stagedPrefix(filepath.Base(path))+rand.Text()), path: path}
	file, err := os.OpenFile(staged.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return Staged{}, err
	}
	if old, statErr := os.Stat(path); statErr == nil {
		err = file.Chmod(old.Mode().Perm())
	}
	if err == nil {
		_, err = content.WriteTo(file)
	}
	if err = errors.Join(err, file.Close()); err != nil {
		staged.Discard()
		return Staged{}, err
	}
	return staged, nil
}

// stagedPrefix starts the name of a file's staged content. It holds a hash of the file's own name, which may be too long to add to.
func stagedPrefix(name string) string { return fmt.Sprintf(".tmp-%.4x-", sha256.Sum256([]byte(name))) }

var stagedName = regexp.MustCompile(`^\.tmp-([0-9a-f]{8}-)?[A-Z2-7]{26}$`)

// Leftovers returns what a killed run has staged in a directory: for the file of one name, or with "" for any.
func Leftovers(dir, name string) []string {
	entries, _ := os.ReadDir(dir) // A directory that is missing has none.
	var paths []string
	for _, entry := range entries {
		if stagedName.MatchString(entry.Name()) && (name == "" || strings.HasPrefix(entry.Name(), stagedPrefix(name))) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// Commit puts the content in its place.
func (s Staged) Commit() error {
	err := os.Rename(s.temp, s.path)
	if err != nil {
		s.Discard()
	}
	return err
}

// Discard drops the content, unless it was committed.
func (s Staged) Discard() { _ = os.Remove(s.temp) }

// Write replaces the file at path in one step.
func Write(path string, content io.WriterTo) error {
	staged, err := Stage(path, content)
	if err != nil {
		return err
	}
	return staged.Commit()
}

// Within reports whether path is dir or is under it. Both must be clean and
// absolute.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}

// Real returns the absolute path with the symlinks of its existing part resolved.
func Real(path string) string {
	path = realOnDisk(path)
	if o, resolved := overlayOf(path, true); o != nil {
		return resolved
	}
	return path
}

func realOnDisk(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realOnDisk(parent), filepath.Base(path))
	}
	return path
}

const maxLinks = 40

// FollowDangling returns where a missing path would be, and the first broken symlink on the way to it, or "".
func FollowDangling(path string) (target, link string) { return followOnDisk(Real(path)) }

func followOnDisk(path string) (target, link string) {
	for range maxLinks {
		path = realOnDisk(path)
		existing := deepestEntry(path)
		to, err := os.Readlink(existing)
		if err != nil {
			break
		}
		if !filepath.IsAbs(to) {
			to = filepath.Join(filepath.Dir(existing), to)
		}
		link = cmp.Or(link, existing)
		path = filepath.Join(to, strings.TrimPrefix(path, existing))
	}
	return path, link
}

// deepestEntry returns the longest part of a path that exists, if only as a broken symlink.
func deepestEntry(path string) string {
	if _, err := os.Lstat(path); err == nil || path == filepath.Dir(path) {
		return path
	}
	return deepestEntry(filepath.Dir(path))
}

// Rel returns path as the user would write it from dir, with forward slashes.
func Rel(dir, path string) string {
	if len(path) > len(dir)+1 && dir != "" && strings.HasPrefix(path, dir) && os.IsPathSeparator(path[len(dir)]) {
		return filepath.ToSlash(filepath.Clean(path[len(dir)+1:]))
	}
	if rel, err := filepath.Rel(dir, path); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}
