package committed

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/render/generated"
)

// CheckRenamed fails if a new file of generated values would be beside one that no target uses. That is most
// often the target's own from before a rename, and new values would replace its passwords.
func (s Store) CheckRenamed(files []GeneratedFile) error {
	for _, file := range files {
		if file.generation.File != nil || file.content == nil {
			continue
		}
		t := file.target
		for _, path := range neighbours(t) {
			data, err := disk.ReadFile(path)
			if err == nil && generated.IsFile(data) && s.isLeftBehind(path, data, file) {
				return fault.Errorf("%s has no generated values yet, and no target uses those in %s",
					t.Label, s.name(path)).
					WithFix("if the target was renamed, move that file to %s; otherwise delete it", s.name(t.Generated))
			}
		}
	}
	return nil
}

// neighbours lists the files beside a target's file, and those that it would have under other names.
func neighbours(t config.Target) []string {
	relative := disk.Rel(t.Root, t.Generated)
	var paths []string
	entries, _ := disk.ReadDir(filepath.Dir(t.Generated)) // A directory that is missing has none.
	for _, entry := range entries {
		paths = append(paths, filepath.Join(filepath.Dir(t.Generated), entry.Name()))
	}
	// A path that is no pattern matches nothing.
	matches, _ := fs.Glob(disk.FS(t.Root), strings.ReplaceAll(relative, t.Name, "*"))
	for _, match := range matches {
		paths = append(paths, filepath.Join(t.Root, match))
	}
	return paths
}

// isLeftBehind reports whether the file at path belongs to no target.
func (s Store) isLeftBehind(path string, data []byte, file GeneratedFile) bool {
	usesIt := func(t config.Target) bool { return t.Generated == path }
	if slices.ContainsFunc(slices.Concat(s.Project.Targets, s.Project.Configured), usesIt) {
		return false
	}
	t := file.target
	if s.Project.File != "" && s.Project.All && filepath.Dir(path) == filepath.Dir(t.Generated) {
		return true
	}
	// Another config file or command line may use it. It is this target's if it is named for a target that is gone.
	prefix, suffix, isNamed := strings.Cut(disk.Rel(t.Root, t.Generated), t.Name)
	oldName, hasPrefix := strings.CutPrefix(disk.Rel(t.Root, path), prefix)
	oldName, hasSuffix := strings.CutSuffix(oldName, suffix)
	oldDir := filepath.Join(filepath.Dir(t.Path), oldName)
	isGone := disk.IsMissing(oldDir) || oldDir == t.Path && s.Project.File != ""
	return isNamed && hasPrefix && hasSuffix && isGone && generated.Resembles(data, file.generation.After)
}
