package flux

import (
	"cmp"
	"context"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/cluster"
	"gitops-build/internal/disk"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

// bootstrapName is the name that flux bootstrap and the Flux Operator give the root and its source.
const bootstrapName = "flux-system"

// DefaultRoot returns the root Kustomization of a cluster that does not define one.
func DefaultRoot(namespace string) manifest.ID { return kustomizationID(namespace, bootstrapName) }

// start is where a round begins.
type start struct {
	// root is the Kustomization that applies the target's directory, or nil if the repository does not define it.
	root *fluxKustomization
	// top is the directory that the bootstrap source holds.
	top string
	// stray is the definition of the root in the target's directory, if its path leads to another directory.
	stray *fluxKustomization
	// source is the one that a FluxInstance makes, or nil. bootstrap is its identity if it is known to hold top.
	source    *appliedObject
	bootstrap manifest.ID
	// elsewhere is the root of that FluxInstance if its path is not the target's directory.
	elsewhere *fluxKustomization
	// renamed is the source of a root that has the usual name and path, if that source has another name.
	renamed manifest.ID
}

func (s start) equal(other start) bool {
	return s.top == other.top && s.bootstrap == other.bootstrap && s.source.equal(other.source) &&
		s.renamed == other.renamed &&
		isSameDefinition(s.root, other.root) && isSameDefinition(s.elsewhere, other.elsewhere)
}

func isSameDefinition(a, b *fluxKustomization) bool {
	if a == nil || b == nil {
		return a == b
	}
	return reflect.DeepEqual(a.definition.Fields, b.definition.Fields)
}

// newRoot returns the root as the last round has found it defined, or else as flux bootstrap would name it.
func (r *round) newRoot() *fluxKustomization {
	root := &fluxKustomization{unit: &unit{id: DefaultRoot(r.Namespace)}, round: r}
	if defined := r.start.root; defined != nil {
		root.unit = &unit{
			id: defined.id, definition: defined.definition, inherited: defined.inherited, isRemote: defined.isRemote,
		}
		root.spec = defined.spec
	}
	root.controller = root
	return root
}

// findStart looks among the root's objects for the root itself, and for paths that tell where its source begins.
func (r *round) findStart(ctx context.Context) start {
	if r.root.err != nil || r.root.notFollowed != "" {
		return r.start
	}
	defined, paths := r.definedByRoot()
	found := start{top: r.findTop(paths), stray: r.start.stray}
	found.root = r.findRoot(append(defined, r.definedByTemplates()...), found.top)
	if found.root == nil && found.stray == nil {
		return r.startFromSync(ctx, paths)
	}
	switch {
	case found.root == nil:
		// The other directory does not define the root, which stays as Flux last applied it.
		return r.start
	case found.stray == nil && r.isBootstrap(found.root.sourceID()):
		if dir := (sourceFolder{dir: found.top}).join(found.root.spec.Path); !disk.Within(dir, r.rootDir) {
			found.stray = found.root
		}
	}
	return found
}

// findRenamed returns the source from which the Kustomization with the root's usual name applies the target's
// directory, unless that is the bootstrap source. It is this repository, even if the clone is a fork or a mirror.
func (r *round) findRenamed() manifest.ID {
	if u := r.objects[DefaultRoot(r.Namespace)]; u != nil && u.owner == r.root.unit {
		spec := manifest.GetMap(u.Fields, "spec")
		ref := manifest.GetMap(spec, "sourceRef")
		namespace := cmp.Or(manifest.GetString(ref, "namespace"), r.Namespace)
		id := sourceID(manifest.GetString(ref, "kind"), namespace, manifest.GetString(ref, "name"))
		dir := sourceFolder{dir: r.next.top}.join(manifest.GetString(spec, "path"))
		if dir == r.rootDir && id.Kind == sourcev1.GitRepositoryKind && !r.isBootstrap(id) {
			return id
		}
	}
	return manifest.ID{}
}

// startFromSync is findStart for a root that only a FluxInstance may define.
func (r *round) startFromSync(ctx context.Context, paths []string) start {
	sync := r.findSync(ctx)
	if sync.root == nil {
		return start{top: r.findTop(paths), source: sync.source}
	}
	found := start{top: r.findTop(append(paths, sync.root.spec.Path)), source: sync.source}
	if r.appliesTarget(sync.root, found.top) {
		found.root = sync.root
		found.bootstrap = sync.source.ID()
		return found
	}
	found = start{top: r.findTop(paths), source: sync.source, elsewhere: sync.root}
	if r.start.bootstrap == sync.source.ID() {
		// The FluxInstance may have been found only through that source.
		found.bootstrap = r.start.bootstrap
	}
	return found
}

// definedByTemplates returns the Kustomizations that a chart or a ResourceSet makes.
func (r *round) definedByTemplates() []*fluxKustomization {
	var defined []*fluxKustomization
	for _, u := range r.units {
		if u.parent != nil && u.parent.id.Kind != u.id.Kind && u.id.GroupKind() == kustomizationID("", "") {
			k := newKustomization(r, newUnit(u.parent, u.position))
			k.controller = k
			defined = append(defined, k)
		}
	}
	return defined
}

// definedByRoot returns the Kustomizations among the root's objects, and the paths that those objects take from the
// bootstrap source.
func (r *round) definedByRoot() (defined []*fluxKustomization, paths []string) {
	for position, draft := range r.root.objects {
		id := draft.ID()
		if id.GroupKind() == generatorKind {
			paths = append(paths, copiedFolders(draft)...)
		}
		if id.GroupKind() != kustomizationID("", "") {
			continue
		}
		k := newKustomization(r, newUnit(r.root.unit, position))
		k.controller = k
		defined = append(defined, k)
		if r.isBootstrap(k.sourceID()) {
			paths = append(paths, k.spec.Path)
		}
	}
	return defined, paths
}

// findRoot knows the root by its path. One with the usual name may also apply a wider directory than the target.
func (r *round) findRoot(defined []*fluxKustomization, top string) *fluxKustomization {
	var named *fluxKustomization
	for _, k := range defined {
		switch {
		case k.err != nil:
		case r.appliesRoot(k, top):
			return k
		case k.id == r.root.id && r.isBootstrap(k.sourceID()):
			named = k
		}
	}
	return named
}

func (r *round) describeBootstrap() cluster.Bootstrap {
	source := r.bootstrapSource(sourcev1.GitRepositoryKind)
	bootstrap := cluster.Bootstrap{Source: source.Namespace + "/" + source.Name, IsGit: r.objects[source] != nil}
	bootstrap.Sync = r.sync
	bootstrap.IsSynced = r.start.bootstrap != manifest.ID{} || r.start.elsewhere != nil
	if r.start.top != r.WorkTree && r.namedTop() == "" {
		bootstrap.GuessedTop = r.Files.Name(r.start.top)
	}
	if stray := r.start.stray; stray != nil {
		bootstrap.StrayRoot = stray.unit.describe()
		bootstrap.StrayRoot.Definition = stray.printDefinition()
	}
	return bootstrap
}

func (r *round) isBootstrap(id manifest.ID) bool {
	isRepository := id.Kind == sourcev1.GitRepositoryKind || id.Kind == sourcev1.OCIRepositoryKind
	return isRepository && id == r.bootstrapSource(id.Kind) || id == r.start.bootstrap && id.Name != ""
}

// bootstrapSource returns the identity that the bootstrap source has if it is of a kind.
func (r *round) bootstrapSource(kind string) manifest.ID {
	namespace := cmp.Or(r.start.bootstrap.Namespace, r.Namespace)
	return sourceID(kind, namespace, cmp.Or(r.start.bootstrap.Name, bootstrapName))
}

// hasOtherBootstrap reports whether the cluster defines its bootstrap source as the other one of the two kinds.
func (r *round) hasOtherBootstrap(id manifest.ID) bool {
	other := sourcev1.GitRepositoryKind
	if id.Kind == other {
		other = sourcev1.OCIRepositoryKind
	}
	return r.lookUp(id) == nil && r.lookUp(sourceID(other, id.Namespace, id.Name)) != nil
}

// namedTop returns the directory that the user has given for the bootstrap source, or "".
func (r *round) namedTop() string {
	return r.localSource(r.bootstrapSource(sourcev1.GitRepositoryKind), r.bootstrapSource(sourcev1.OCIRepositoryKind))
}

func (r *round) appliesRoot(k *fluxKustomization, top string) bool {
	source := sourceFolder{dir: top}
	if !r.isBootstrap(k.sourceID()) {
		// A source that is not usable does not hold the root, and its error is reported with k.
		source, _ = r.filesOf(k.sourceID())
	}
	return source.dir != "" && !k.isRemote && source.join(k.spec.Path) == r.rootDir
}

// findTop returns the directory above the root from which most of the paths lead somewhere. An OCI
// source is often pushed from a subdirectory, and nothing in the repository says from which.
func (r *round) findTop(paths []string) string {
	if dir := r.namedTop(); dir != "" {
		return dir
	}
	best, most := r.WorkTree, 0
	for top := r.rootDir; disk.Within(r.WorkTree, top); top = filepath.Dir(top) {
		count := 0
		for _, path := range paths {
			dir := sourceFolder{dir: top}.join(path)
			if (dir != top || top == r.rootDir) && r.isDirBeneath(top, dir) {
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

// isDirBeneath looks at each directory on the way once, so that the many paths which start alike cost one look.
func (f *Reconciler) isDirBeneath(top, dir string) bool {
	if dir != top && !f.isDirBeneath(top, filepath.Dir(dir)) {
		return false
	}
	isDir, _ := f.isDir.Do(dir, func() (bool, error) {
		kind, _, err := f.Files.Stat(dir)
		return kind == workspace.Dir, err
	})
	return isDir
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
