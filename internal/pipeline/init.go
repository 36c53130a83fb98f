package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitops-build/internal/chart"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/input"
	"gitops-build/internal/manifest"
	"gitops-build/internal/plain"
	"gitops-build/internal/render"
	"gitops-build/internal/secret"
)

// Init writes a config file in dir that lists the kustomizations and charts
// beneath it that no other one uses. It returns how many there are.
func Init(ctx context.Context, dir string) (int, error) {
	path := filepath.Join(dir, config.FileName)
	if _, err := os.Lstat(path); err == nil {
		return 0, fault.Errorf("%s exists already", config.FileName).WithFix("edit it, or delete it first")
	}
	found, err := findCandidates(dir)
	if err != nil {
		return 0, fault.Errorf("cannot search this folder: %w", err).WithFix("check its permissions")
	}
	renderer := render.Renderer{Files: &input.Files{}, Keys: &secret.Keys{}, Charts: chart.NewSource(chart.Options{Offline: true}, nil)}
	isUsed := map[string]bool{}
	for _, candidate := range found {
		t := config.Target{Path: candidate, Options: config.Options{Render: config.Render{Root: cmp.Or(config.GitTop(dir), dir)}}}
		for path := range renderer.Inputs(ctx, t).Paths {
			isUsed[path] = isUsed[path] || path != candidate
		}
	}
	var leaves []string
	for _, candidate := range found {
		if !isUsed[candidate] {
			leaves = append(leaves, disk.Rel(dir, candidate))
		}
	}
	if len(leaves) == 0 {
		return 0, fault.Errorf("there is no kustomization or chart in this folder or beneath it").WithFix("run init at the top of your repository")
	}
	if err := disk.Write(path, bytes.NewReader(config.Starter(leaves))); err != nil {
		return 0, fault.Errorf("cannot write %s: %w", config.FileName, fault.Bare(err)).WithFix("check the folder's permissions")
	}
	return len(leaves), nil
}

// findCandidates returns the folders that could be rendered on their own.
func findCandidates(top string) ([]string, error) {
	var found []string
	err := filepath.WalkDir(top, func(dir string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return err
		case dir != top && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" || entry.Name() == "vendor"):
			return filepath.SkipDir
		}
		files, err := os.ReadDir(dir)
		files = slices.DeleteFunc(files, func(file fs.DirEntry) bool { return !plain.IsMarker(file.Name()) })
		if len(files) == 0 {
			return err
		}
		// A kustomization sorts after Chart.yaml, and comes before it as a target.
		marker := files[len(files)-1].Name()
		data, err := input.ReadFile(filepath.Join(dir, marker))
		fields, _ := manifest.ReadBlock(manifest.UTF8(data)) // A broken one is listed, so that a build names its fault.
		if fields["kind"] != "Component" && fields["type"] != "library" {
			found = append(found, dir)
		}
		if err == nil && marker == "Chart.yaml" && dir != top {
			return filepath.SkipDir
		}
		return err
	})
	return found, err
}
