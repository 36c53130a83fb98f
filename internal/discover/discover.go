// Package discover finds the targets in a repository, and writes its first config file.
package discover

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
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/render"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// Init writes a config file in dir that lists the kustomizations and charts
// beneath it that no other one uses. It returns their paths, and those of the
// folders whose manifests are then no target's input.
func Init(ctx context.Context, dir string) (leaves, uncovered []string, err error) {
	path := filepath.Join(dir, config.FileName)
	if _, err := os.Lstat(path); err == nil {
		return nil, nil, fault.Errorf("%s exists already", config.FileName).WithFix("edit it, or delete it first")
	}
	found, manifests, err := findCandidates(dir)
	if err != nil {
		return nil, nil, fault.Errorf("cannot search this folder: %w", err).WithFix("check its permissions")
	}
	renderer := render.Renderer{Files: &workspace.Workspace{}, Keys: &secret.Keys{}, Charts: chart.NewSource(chart.Options{Offline: true}, nil)}
	isUsed := map[string]bool{}
	for _, candidate := range found {
		t := config.Target{Path: candidate, Options: config.Options{Render: config.Render{Root: cmp.Or(config.GitTop(dir), dir)}}}
		for path := range renderer.Inputs(ctx, t).Paths {
			isUsed[path] = isUsed[path] || path != candidate
		}
	}
	for _, path := range manifests {
		if folder := disk.Rel(dir, filepath.Dir(path)); !isUsed[path] && !slices.Contains(uncovered, folder) {
			uncovered = append(uncovered, folder)
		}
	}
	for _, candidate := range found {
		if !isUsed[candidate] {
			leaves = append(leaves, disk.Rel(dir, candidate))
		}
	}
	if len(leaves) == 0 {
		return nil, nil, fault.Errorf("there is no kustomization or chart in this folder or beneath it").WithFix("run init at the top of your repository")
	}
	if err := disk.Write(path, bytes.NewReader(config.Starter(leaves))); err != nil {
		return nil, nil, fault.Errorf("cannot write %s: %w", config.FileName, fault.Bare(err)).WithFix("check the folder's permissions")
	}
	return leaves, uncovered, nil
}

// findCandidates returns the folders that could be rendered on their own, and
// the files outside charts that hold objects.
func findCandidates(top string) (found, manifests []string, err error) {
	err = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			if manifestdir.HoldsObjects(path) {
				manifests = append(manifests, path)
			}
			return nil
		case !disk.IsMissing(filepath.Join(path, "gotk-components.yaml")):
			// Flux's own bootstrap folder stays in Git, where Flux looks for it.
			return filepath.SkipDir
		case path != top && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" || entry.Name() == "vendor"):
			return filepath.SkipDir
		}
		files, err := os.ReadDir(path)
		files = slices.DeleteFunc(files, func(file fs.DirEntry) bool { return !manifestdir.IsMarker(file.Name()) })
		if len(files) == 0 {
			return err
		}
		// A kustomization sorts after Chart.yaml, and comes before it as a target.
		marker := files[len(files)-1].Name()
		data, err := disk.ReadFile(filepath.Join(path, marker))
		fields, _ := manifest.DecodeMap(manifest.UTF8(data)) // A broken one is listed, so that a build names its fault.
		if fields["kind"] != "Component" && fields["type"] != "library" {
			found = append(found, path)
		}
		if err == nil && marker == "Chart.yaml" && path != top {
			return filepath.SkipDir
		}
		return err
	})
	return found, manifests, err
}
