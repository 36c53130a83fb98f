package workspace

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
)

// tailSize is how much of a file's end Search reads.
const tailSize = 64 << 10

type searchKey struct{ dir, text string }

// Search returns the files under dir that have a text near their end. It looks once in a run, and records nothing.
// It is for what a program could read, and so passes over what this user may not.
func (w *Workspace) Search(dir, text string) []string {
	paths, _ := w.searches.Do(searchKey{dir, text}, func() ([]string, error) {
		var paths []string
		tail := make([]byte, tailSize)
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err == nil && entry.Name() == ".git" && entry.IsDir():
				return filepath.SkipDir
			case err == nil && !entry.IsDir() && bytes.Contains(readTail(path, tail), []byte(text)):
				paths = append(paths, path)
			}
			return nil
		})
		return paths, err
	})
	return paths
}

// readTail returns the end of a regular file in buffer, or nil.
func readTail(path string, buffer []byte) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start := max(0, info.Size()-int64(len(buffer)))
	size, _ := file.ReadAt(buffer, start) // A short file fills only a part.
	return buffer[:size]
}
