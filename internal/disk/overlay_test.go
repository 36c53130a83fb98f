package disk_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gitops-build/internal/disk"
)

// mounted returns a directory with two unwritten files, one on the disk, and a symlink to their directory.
func mounted(t *testing.T) string {
	t.Helper()
	dir := disk.Real(t.TempDir())
	holding := func(text string) disk.Unwritten {
		return disk.Unwritten{IsExecutable: true, Read: func() ([]byte, error) { return []byte(text), nil }}
	}
	disk.Mount(dir, map[string]disk.Unwritten{"apps/web/a": holding("a"), "b": holding("hidden")}, true)
	t.Cleanup(func() { disk.Unmount(dir) })
	if err := os.WriteFile(filepath.Join(dir, "b"), []byte("b"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("apps/web", filepath.Join(dir, "link")); err != nil {
		t.Skip(err)
	}
	return dir
}

func TestUnwrittenFilesAreReadLikeOthers(t *testing.T) {
	dir := mounted(t)
	for name, want := range map[string]string{"apps/web/a": "a", "link/a": "a", "b": "b"} {
		if got, err := disk.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s holds %q, want %q: %v", name, got, want, err)
		}
	}
	if got := disk.Real(filepath.Join(dir, "link/a")); got != filepath.Join(dir, "apps/web/a") {
		t.Errorf("the symlink leads to %s", got)
	}
	if disk.IsMissing(filepath.Join(dir, "link")) || !disk.IsMissing(filepath.Join(dir, "link/b")) {
		t.Error("the symlink's directory has other files than apps/web")
	}
	var names []string
	err := disk.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		names = append(names, disk.Rel(dir, path))
		return err
	})
	if got := strings.Join(names, " "); got != ". apps apps/web apps/web/a b link" || err != nil {
		t.Errorf("a walk finds %s: %v", got, err)
	}
}

func TestWriteOutPutsUnwrittenFilesOnTheDisk(t *testing.T) {
	dir := mounted(t)
	path := filepath.Join(dir, "apps/web/a")
	if _, err := os.Stat(path); err == nil {
		t.Fatal("the file is on the disk already")
	}
	if err := disk.WriteOut(dir); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(path); err != nil || info.Size() != 1 || info.Mode()&0o100 == 0 {
		t.Errorf("got %v, %v", info, err)
	}
	if got, _ := os.ReadFile(filepath.Join(dir, "b")); string(got) != "b" {
		t.Errorf("the file that was on the disk now holds %q", got)
	}
}
