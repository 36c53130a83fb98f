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
	"gitops-build/internal/render"
)

// clusters is the directories that Flux starts from, as far as they have been found.
type clusters struct {
	folders []string
	// isReached holds each file that they read, and each directory of manifests among those.
	isReached map[string]bool
	// unavailablePaths lists the paths that they take from other sources.
	unavailablePaths []string
}

// findClusters first takes the directories that are sure to be clusters, and then tries what those do not reach.
func (s *search) findClusters(ctx context.Context) clusters {
	found := clusters{isReached: map[string]bool{}}
	var doubtful []string
	for _, folder := range s.possibleRoots() {
		switch {
		case s.isBootstrapped[folder]:
			s.addCluster(&found, folder, s.clusterInputs(ctx, folder))
		case found.isReached[folder]:
		case s.mayDefineRoot(folder) && isRoot(s.clusterInputs(ctx, folder)):
			s.addCluster(&found, folder, s.clusterInputs(ctx, folder))
		default:
			doubtful = append(doubtful, folder)
		}
	}
	for _, folder := range doubtful {
		if found.isReached[folder] {
			continue
		}
		// An app's own Kustomization, which no cluster lists at present, reads little but its own directory.
		isSibling := func(other string) bool { return filepath.Dir(other) == filepath.Dir(folder) }
		isApp := len(found.folders) > 0 && !slices.ContainsFunc(found.folders, isSibling) && !isNamedCluster(folder)
		if isApp {
			continue
		}
		if inputs := s.clusterInputs(ctx, folder); inputs.FollowsAny || inputs.IsPastLimit {
			s.addCluster(&found, folder, inputs)
		}
	}
	return found
}

// isRoot takes a directory that is too large to follow for a cluster, so that it is refused and not overlooked.
func isRoot(inputs render.Inputs) bool { return inputs.DefinesRoot || inputs.IsPastLimit }

func (s *search) clusterInputs(ctx context.Context, folder string) render.Inputs {
	if _, isKnown := s.asCluster[folder]; !isKnown {
		s.asCluster[folder] = s.inputs(ctx, folder, true)
	}
	return s.asCluster[folder]
}

func (s *search) addCluster(found *clusters, folder string, inputs render.Inputs) {
	found.folders = append(found.folders, folder)
	found.isReached[folder] = true
	found.unavailablePaths = append(found.unavailablePaths, inputs.UnavailablePaths...)
	for path := range inputs.Read {
		found.isReached[path] = true
		// A source is read from its top, but a directory is reached only if a manifest in it is.
		if s.isManifest[path] || manifestdir.IsMarker(filepath.Base(path)) {
			found.isReached[filepath.Dir(path)] = true
		}
	}
}

// mayDefineRoot spares a directory that is likely to be an app the test of whether it applies itself.
func (s *search) mayDefineRoot(folder string) bool {
	return s.isSynced[folder] || isNamedCluster(folder) || s.buildsFluxObject(folder) && !s.isUsed[folder]
}

// buildsFluxObject reports whether a directory has a kustomization that reads one of fluxFiles.
func (s *search) buildsFluxObject(folder string) bool {
	return slices.ContainsFunc(s.fluxFiles, func(file string) bool {
		_, isRead := s.reads[folder].Paths[file]
		return isRead
	})
}

// possibleRoots returns each directory that flux bootstrap has written to or that a FluxInstance names, and then each
// that holds a Flux Kustomization, or has a kustomization that builds one. Outer directories come first, since they
// reach the inner ones.
func (s *search) possibleRoots() []string {
	roots := maps.Clone(s.isBootstrapped)
	maps.Copy(roots, s.isSynced)
	isBuilt := map[string]bool{}
	for _, candidate := range s.candidates {
		if !s.isUsed[candidate] && s.buildsFluxObject(candidate) {
			roots[candidate] = true
			maps.Copy(isBuilt, s.reads[candidate].Read)
		}
	}
	for _, file := range s.fluxFiles {
		if !isBuilt[file] {
			roots[filepath.Dir(file)] = true
		}
	}
	rank := func(folder string) int {
		switch {
		case s.isBootstrapped[folder] || s.isSynced[folder]:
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

// findBootstrapped notes the directory above each one that has Flux's components. If kustomizations elsewhere build on
// those, the clusters are among them instead.
func (s *search) findBootstrapped() {
	for _, dir := range s.fluxSystems {
		isShared := slices.ContainsFunc(s.candidates, func(candidate string) bool {
			_, isRead := s.reads[candidate].Paths[dir]
			return isRead && !disk.Within(filepath.Dir(dir), candidate)
		})
		if !isShared {
			s.isBootstrapped[filepath.Dir(dir)] = true
		}
	}
}

// isNamedCluster reports whether a directory is where repositories keep their clusters' entry points.
func isNamedCluster(folder string) bool {
	usual := []string{"cluster", "clusters", "flux"}
	return slices.Contains(usual, filepath.Base(folder)) || slices.Contains(usual, filepath.Base(filepath.Dir(folder)))
}

// mayApply reports whether a Kustomization whose source is not available may have a directory as its path. That
// source may be an artifact that is pushed from this repository.
func (c clusters) mayApply(folder string) bool {
	return slices.ContainsFunc(c.unavailablePaths, func(path string) bool {
		return path != "" && strings.HasSuffix(filepath.ToSlash(folder), "/"+path)
	})
}
