package flux

import (
	"path/filepath"
	"reflect"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/disk"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

// bootstrapName is the name that flux bootstrap and the Flux Operator give the root and its source.
const bootstrapName = "flux-system"

// start is where a round begins.
type start struct {
	// root is the Kustomization that applies the target's directory, or nil if the repository does not define it.
	root *Kustomization
	// top is the directory that the bootstrap source holds.
	top string
	// stray is the definition of the root in the target's directory, if its path leads to another directory.
	stray *Kustomization
}

func (s start) equal(other start) bool {
	if s.root == nil || other.root == nil {
		return s.root == other.root && s.top == other.top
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
	found := start{top: r.findTop(paths), stray: r.start.stray}
	for _, k := range defined {
		// The root is known by its path. One with the usual name may also apply a wider directory than the target.
		if k.err == nil && r.appliesRoot(k, found.top) {
			found.root = k
			break
		}
		if k.err == nil && k.ID == root.ID && r.isBootstrap(k.sourceID()) {
			found.root = k
		}
	}
	switch {
	case found.root == nil && found.stray != nil:
		// The other directory does not define the root, which stays as Flux last applied it.
		return r.start
	case found.root != nil && found.stray == nil && !disk.Within(sourceFolder{dir: found.top}.join(found.root.spec.Path), r.Root) && r.isBootstrap(found.root.sourceID()):
		found.stray = found.root
	}
	return found
}

// startFindings returns what is doubtful about the root and its source.
func (r *round) startFindings(isPublished bool) finding.List {
	var findings finding.List
	root := r.kustomizations[0]
	if k := r.start.stray; k != nil && len(root.findings) == 0 {
		findings = append(findings, k.finding(finding.RootElsewhere, "has the path %s, so Flux would apply that directory in place of this one, and prune the rest", k.spec.Path).
			WithFix("correct spec.path"))
	}
	if r.isTopGuessed() {
		guess := finding.New(finding.SourceGuessed, "the bootstrap source is assumed to start at %s, since its paths exist only relative to it", r.Files.Name(r.start.top)).
			WithFix("correct the paths; or if it does start there, say so with --local-sources GitRepository/%s/%s=%s", r.Namespace, bootstrapName, r.Files.Name(r.start.top))
		// An artifact is often pushed from a subdirectory. A Git repository is read from its top.
		if r.objects.byID[sourceID(sourcev1.GitRepositoryKind, r.Namespace, bootstrapName)] != nil {
			guess.Severity, guess.IsUncertain = finding.Warning, true
		}
		findings = append(findings, guess)
	}
	for _, k := range r.kustomizations[1:] {
		if isPublished && root.Definition.Fields == nil && k.Parent == root && k.NotFollowed != "" && (sourceFolder{dir: r.start.top}).join(k.spec.Path) == r.Root && r.Root != r.start.top {
			refusal := k.finding(finding.NotPortable, "has this directory as its path, and so may be the root, but %s", k.NotFollowed).
				WithFix("if that source is this repository, say so with --local-sources %s=PATH; if not, allow this finding", k.sourceID())
			refusal.Severity = finding.Error
			findings = append(findings, refusal)
		}
	}
	return findings
}

func (r *round) isTopGuessed() bool { return r.start.top != r.WorkTree && r.namedTop() == "" }

// GuessedTop returns the directory at which the bootstrap source is assumed to start, or "" if that is not a guess.
func (c *Cluster) GuessedTop() string {
	if c.round.isTopGuessed() {
		return c.round.Files.Name(c.round.start.top)
	}
	return ""
}

// namedTop returns the directory that the user has given for the bootstrap source, or "".
func (r *round) namedTop() string {
	return r.localSource(sourceID(sourcev1.GitRepositoryKind, r.Namespace, bootstrapName), sourceID(sourcev1.OCIRepositoryKind, r.Namespace, bootstrapName))
}

func (r *round) appliesRoot(k *Kustomization, top string) bool {
	source := sourceFolder{dir: top}
	if !r.isBootstrap(k.sourceID()) {
		source, _ = r.source(k.sourceID()) // A source that is not usable does not hold the root, and its error is reported with k.
	}
	return source.dir != "" && !k.isRemote() && source.join(k.spec.Path) == r.Root
}

// findTop returns the directory above the root from which most of the paths lead somewhere. An OCI
// source is often pushed from a subdirectory, and nothing in the repository says from which.
func (r *round) findTop(paths []string) string {
	if dir := r.namedTop(); dir != "" {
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

// copiedFolders returns the directories that an ArtifactGenerator copies from.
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
