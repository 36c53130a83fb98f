package disk_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gitops-build/internal/disk"
	"gitops-build/internal/manifest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type brokenContent struct{}

func (brokenContent) WriteTo(w io.Writer) (int64, error) {
	n, err := io.WriteString(w, "half")
	return int64(n), errors.Join(err, io.ErrUnexpectedEOF)
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a")
	check(t, disk.Write(path, strings.NewReader("old")))
	err := disk.Write(path, brokenContent{})
	if data, _ := disk.ReadFile(path); err == nil || string(data) != "old" || len(disk.Leftovers(dir, "")) > 0 {
		t.Errorf("got %v, the content %q and the leftovers %v", err, data, disk.Leftovers(dir, ""))
	}
}

func TestWriteKeepsTheModeAndTheSymlink(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "a"), filepath.Join(dir, "link")
	check(t, os.WriteFile(path, nil, 0o600))
	check(t, os.Symlink(path, link))
	check(t, disk.Write(link, strings.NewReader("new")))
	info, err := os.Stat(path)
	check(t, err)
	if info.Size() != 3 || info.Mode().Perm() != 0o600 {
		t.Errorf("the file has %d bytes and the mode %v", info.Size(), info.Mode())
	}
}

func TestLeftoversBelongToOneFile(t *testing.T) {
	dir := t.TempDir()
	_, err := disk.Stage(filepath.Join(dir, "a"), strings.NewReader(""))
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, ".tmp-notes"), nil, 0o600))
	for name, want := range map[string]int{"a": 1, "b": 0, "": 1} {
		if got := disk.Leftovers(dir, name); len(got) != want {
			t.Errorf("the leftovers of %q are %v, want %d", name, got, want)
		}
	}
}

func TestAFilePastTheLimitIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	check(t, os.WriteFile(path, nil, 0o600))
	check(t, os.Truncate(path, manifest.MaxSize+1))
	if _, err := disk.ReadFile(path); !disk.IsTooLarge(err) {
		t.Errorf("got %v", err)
	}
}

func TestWithinComparesWholeNames(t *testing.T) {
	for pair, want := range map[[2]string]bool{{"/a", "/a"}: true, {"/a", "/a/b"}: true, {"/", "/a"}: true, {"/a", "/ab"}: false, {"/a/b", "/a"}: false} {
		if got := disk.Within(pair[0], pair[1]); got != want {
			t.Errorf("Within%v is %v", pair, got)
		}
	}
}
