package discover

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gitops-build/internal/disk"
	"gitops-build/internal/manifestdir"
)

// findClusters returns the directories that Flux starts from, and adds all that they reach to isReached.
func (s *search) findClusters(ctx context.Context, isReached map[string]bool) []string {
	var clusters []string
	for _, folder := range s.possibleRoots() {
		if isReached[folder] && !s.isBootstrapped[folder] {
			continue
		}
		inputs := s.inputs(ctx, folder, true)
		// An app's own Kustomization, which no cluster lists at present, reads little but its own directory.
		isApp := len(clusters) > 0 && !slices.ContainsFunc(clusters, func(other string) bool { return filepath.Dir(other) == filepath.Dir(folder) })
		if !s.isBootstrapped[folder] && (!inputs.FollowsAny || isApp && !isNamedCluster(folder)) {
			continue
		}
		clusters = append(clusters, folder)
		for path := range inputs.Read {
			isReached[path] = true
			// A source is read from its top, but a directory is reached only if a manifest in it is.
			if s.isManifest[path] || manifestdir.IsMarker(filepath.Base(path)) {
				isReached[filepath.Dir(path)] = true
			}
		}
	}
	return clusters
}

// possibleRoots returns each directory that flux bootstrap has written to, and then each that holds a Flux
// Kustomization, or has a kustomization that builds one. Outer directories come first, since they reach the inner ones.
func (s *search) possibleRoots() []string {
	roots := maps.Clone(s.isBootstrapped)
	for _, file := range s.fluxKustomizations {
		isBuilt := false
		for _, candidate := range s.candidates {
			if s.reads[candidate][file] && !s.isUsed[candidate] {
				roots[candidate], isBuilt = true, true
			}
		}
		if !isBuilt {
			roots[filepath.Dir(file)] = true
		}
	}
	rank := func(folder string) int {
		switch {
		case s.isBootstrapped[folder]:
			return 0
		case isNamedCluster(folder):
			return 1
		}
		return 2
	}
	depth := func(folder string) int { return strings.Count(disk.Rel(s.top, folder), "/") }
	return slices.SortedFunc(maps.Keys(roots), func(a, b string) int {
		return cmp.Or(rank(a)-rank(b), depth(a)-depth(b), strings.Compare(a, b))
	})
}

// isNamedCluster reports whether a directory is where repositories keep their clusters' entry points.
func isNamedCluster(folder string) bool {
	usual := []string{"cluster", "clusters", "flux"}
	return slices.Contains(usual, filepath.Base(folder)) || slices.Contains(usual, filepath.Base(filepath.Dir(folder)))
}
