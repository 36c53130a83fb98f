package flux

import (
	"path/filepath"
	"reflect"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/disk"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

// bootstrapName is the name that flux bootstrap and the Flux Operator give the root and its source.
const bootstrapName = "flux-system"

// start is where a round begins.
type start struct {
	// root is the Kustomization that applies the target's folder, or nil if the repository does not define it.
	root *Kustomization
	// top is the folder that the bootstrap source holds.
	top string
}

func (s start) equal(other start) bool {
	if s.root == nil || other.root == nil {
		return s == other
	}
	return s.top == other.top && s.root.ID == other.root.ID && reflect.DeepEqual(s.root.Definition.Fields, other.root.Definition.Fields)
}

// findStart looks among the root's objects for the root itself, and for paths that tell where the bootstrap source begins.
func (r *round) findStart() start {
	root := r.kustomizations[0]
	if root.err != nil || root.NotFollowed != "" {
		return r.start
	}
	var defined []*Kustomization
	var paths []string
	for i, draft := range root.Objects {
		if draft.ID().Kind == artifactGeneratorKind {
			paths = append(paths, copiedFolders(draft)...)
		}
		if !isKustomization(draft.ID()) {
			continue
		}
		k := r.newKustomization(root, i)
		if defined = append(defined, k); r.isBootstrap(k.sourceID()) {
			paths = append(paths, k.spec.Path)
		}
	}
	found := start{top: r.findTop(paths)}
	for _, k := range defined {
		// The root is known by its path. One with the usual name may also apply a wider folder than the target.
		if k.err == nil && r.appliesRoot(k, found.top) {
			found.root = k
			break
		}
		if k.err == nil && k.ID == root.ID && r.isBootstrap(k.sourceID()) {
			found.root = k
		}
	}
	return found
}

func (r *round) appliesRoot(k *Kustomization, top string) bool {
	source := sourceFolder{dir: top}
	if !r.isBootstrap(k.sourceID()) {
		source, _ = r.source(k.sourceID()) // A source that is not usable does not hold the root, and its error is reported with k.
	}
	return source.dir != "" && !k.isRemote() && source.join(k.spec.Path) == r.Root
}

// findTop returns the folder above the root from which most of the paths lead somewhere. An OCI
// source is often pushed from a subfolder, and nothing in the repository says from which.
func (r *round) findTop(paths []string) string {
	if dir := r.localSource(sourceID(sourcev1.GitRepositoryKind, r.Namespace, bootstrapName), sourceID(sourcev1.OCIRepositoryKind, r.Namespace, bootstrapName)); dir != "" {
		return dir
	}
	best, most := r.WorkTree, 0
	for top := r.Root; disk.Within(r.WorkTree, top); top = filepath.Dir(top) {
		count := 0
		for _, path := range paths {
			dir := sourceFolder{dir: top}.join(path)
			if kind, _, _ := r.Files.Stat(dir); kind == workspace.Dir && (dir != top || top == r.Root) {
				count++
			}
		}
		if count > 0 && count >= most {
			best, most = top, count
		}
		if top == r.WorkTree {
			break
		}
	}
	return best
}

// copiedFolders returns the folders that an ArtifactGenerator copies from.
func copiedFolders(generator manifest.Draft) []string {
	var folders []string
	for _, artifact := range manifest.GetMaps(generator.Fields, "spec", "artifacts") {
		for _, operation := range manifest.GetMaps(artifact, "copy") {
			_, pattern, _ := strings.Cut(manifest.GetString(operation, "from"), "/")
			folder, _ := doublestar.SplitPattern(pattern)
			folders = append(folders, folder)
		}
	}
	return folders
}
