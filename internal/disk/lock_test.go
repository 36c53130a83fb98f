package disk_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"gitops-build/internal/disk"
)

func TestLockWaitsForTheHolderAndLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	release, err := disk.Lock(t.Context(), dir, dir, filepath.Join(dir, "missing"))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := disk.Lock(ctx, dir); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a second lock gives %v", err)
	}
	release()
	if release, err = disk.Lock(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	defer release()
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("the directory holds %v", entries)
	}
}

func TestOnlyAnOldFileCountsAsAbandoned(t *testing.T) {
	for age, isRemoved := range map[time.Duration]bool{time.Minute: false, 2 * time.Hour: true} {
		path := filepath.Join(t.TempDir(), "blob")
		err := errors.Join(os.WriteFile(path, nil, 0o600), os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
		if err != nil {
			t.Fatal(err)
		}
		disk.RemoveIfAbandoned(path)
		if disk.IsMissing(path) != isRemoved {
			t.Errorf("after %s, removed is %v", age, !isRemoved)
		}
	}
}
