// Package disk reads files within the size limit, and writes them so that no
// reader ever sees half of one.
package disk

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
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
	staged := Staged{temp: filepath.Join(filepath.Dir(path), ".tmp-"+rand.Text()), path: path}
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

// Within reports whether path is dir or lies under it. Both must be clean and
// absolute.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}

// Real returns the absolute path with the symlinks of its existing part resolved.
func Real(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Real(parent), filepath.Base(path))
	}
	return path
}

// Rel returns path as the user would write it from dir, with forward slashes.
func Rel(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}
