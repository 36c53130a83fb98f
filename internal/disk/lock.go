package disk

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"gitops-build/internal/fault"
)

// Lock waits until no other run holds any of some directories, and holds them until release is called. The system
// releases them if the run is killed, and no file is left in them. A directory that does not exist is skipped.
func Lock(ctx context.Context, dirs ...string) (release func(), err error) {
	var held []*flock.Flock
	release = func() {
		for _, lock := range held {
			_ = lock.Close() // The lock ends with the process in any case.
		}
	}
	// Two runs that take their directories in the same order cannot wait for each other.
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		if IsMissing(dir) {
			continue
		}
		lock := lockOf(dir)
		if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
			release()
			return nil, fault.Errorf("cannot lock the directory %s against other runs: %w", filepath.Base(dir),
				fault.Bare(err)).WithFix("check its permissions, and that its file system supports locks")
		}
		held = append(held, lock)
	}
	return release, nil
}

func lockOf(dir string) *flock.Flock {
	// Windows cannot lock a directory.
	if runtime.GOOS == "windows" {
		return flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("gitops-build-%.8x.lock", sha256.Sum256([]byte(dir)))))
	}
	return flock.New(dir, flock.SetFlag(os.O_RDONLY))
}

// RemoveLeftovers removes what killed runs have staged for a file. The caller must hold the lock that its writers take.
func RemoveLeftovers(path string) {
	path = Real(path)
	for _, leftover := range Leftovers(filepath.Dir(path), filepath.Base(path)) {
		_ = os.Remove(leftover) // The next run tries again.
	}
}

// RemoveIfAbandoned removes a temporary file that is written without a lock, once no run can still be at work on it.
func RemoveIfAbandoned(path string) {
	if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > time.Hour {
		_ = os.Remove(path) // The next run tries again.
	}
}
