package pipeline

import (
	"context"
	"path/filepath"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
)

// lockFiles waits until no other run is updating a file of the targets, since the later of two would undo the earlier.
// It must come before the files are read. fileOf returns "" for a target without such a file.
func (s *Session) lockFiles(ctx context.Context, fileOf func(config.Target) string) (release func(), err error) {
	var dirs []string
	for _, t := range s.project.Targets {
		if path := fileOf(t); path != "" {
			// The file's own directory may not exist yet, and two runs with different roots may share it.
			dirs = append(dirs, t.Root, filepath.Dir(disk.Real(path)))
		}
	}
	return disk.Lock(ctx, dirs...)
}
