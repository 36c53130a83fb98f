package flux

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// Folder is what one Kustomization asks kustomize to build.
type Folder struct {
	Files *workspace.Reader `json:"-"`
	// Source is equal for Readers with the same files.
	Source   string
	Dir      string
	Settings kustomization.FluxSettings
	Decrypts bool
}

// Key is equal for Folders that build alike.
func (f Folder) Key() string {
	key, _ := json.Marshal(f) // It holds only strings and numbers.
	return string(key)
}

// Load loads the directory's tree of kustomizations.
func (f Folder) Load(ctx context.Context) (*kustomization.Kustomization, error) {
	return kustomization.LoadAsFlux(ctx, f.Files, f.Dir, f.Settings)
}

// Build is a built Folder. It is shared, and never changes.
type Build struct {
	Drafts   []manifest.Draft
	Findings finding.List
	// MatchedPatches holds the cause of the finding that each patch would have if it had matched nothing.
	MatchedPatches []string
	// BeyondFlux lists the steps that Flux would refuse to run.
	BeyondFlux []kustomization.Step
	// Decrypted names the encrypted files that went into the build.
	Decrypted []string
}

// Follower builds a cluster's Kustomizations as kustomize-controller would.
type Follower struct {
	Files *workspace.Reader
	Vault *secret.Vault
	// Build is called once for each distinct Folder, in parallel.
	Build func(context.Context, Folder) (*Build, error)

	// Root is the directory that Flux is bootstrapped on, and Namespace the one that Flux runs in.
	Root, Namespace string
	// WorkTree is the top of the repository, and Remotes gives its addresses.
	WorkTree string
	Remotes  func() []string
	// LocalSources holds the directory of each source that the user has named, by KIND/NAMESPACE/NAME.
	LocalSources map[string]string
	// Outside holds the objects that the cluster has beside these, and Variables the values of variables that nothing here sets.
	Outside   []manifest.Draft
	Variables Variables

	builds  memo.Map[string, *Build]
	folders memo.Map[string, sourceFolder]
}

// Cluster is all that Flux applies, starting from one directory.
type Cluster struct {
	// Kustomizations has the root first, and each parent before its children.
	Kustomizations []*Kustomization
	round          *round
}

// owner returns the Kustomization that applies an object, or nil.
func (c *Cluster) owner(draft manifest.Draft) *Kustomization {
	namespace, name, _ := strings.Cut(draft.Owner, "/")
	return c.round.byID[kustomizationID(namespace, name)]
}

// maxRounds is far more than a chain of variables and sources needs.
const maxRounds = 12

// Follow builds the root, each Kustomization in the result, and so on. A Kustomization may take its
// source or its variables from any other, and the root its own settings from itself. So, like Flux, we
// go round until nothing that was looked up has changed. The Cluster is whole even if there is an error.
func (f *Follower) Follow(ctx context.Context) (*Cluster, error) {
	var last *round
	for range maxRounds {
		r := newRound(f, last)
		r.run(ctx)
		if err := ctx.Err(); err != nil {
			return &Cluster{round: r}, err
		}
		if r.isSettled() {
			return &Cluster{Kustomizations: r.kustomizations, round: r}, r.firstError()
		}
		last = r
	}
	return &Cluster{round: last}, fault.Errorf("its Kustomizations change each other's settings endlessly").
		WithFix("look for a Kustomization whose patches add to its own spec")
}

// round is one walk over the Kustomizations.
type round struct {
	*Follower
	kustomizations []*Kustomization
	byID           map[manifest.ID]*Kustomization
	// appliedBy names the Kustomizations that apply each one.
	appliedBy map[*Kustomization][]string
	// start says which Kustomization is the root, and where its source lies, as far as the last round has shown.
	start start

	// objects holds what this round has applied so far, and earlier what the last one has.
	objects, earlier *clusterObjects
	mu               sync.Mutex
	lookups          map[manifest.ID][]*appliedObject
}

func newRound(f *Follower, last *round) *round {
	r := &round{Follower: f, byID: map[manifest.ID]*Kustomization{}, objects: newClusterObjects(f.Outside), lookups: map[manifest.ID][]*appliedObject{}}
	r.appliedBy, r.earlier, r.start = map[*Kustomization][]string{}, newClusterObjects(nil), start{top: f.WorkTree}
	if last != nil {
		r.earlier, r.start = last.objects, last.findStart()
	}
	return r
}

func (r *round) run(ctx context.Context) {
	root := &Kustomization{ID: kustomizationID(r.Namespace, bootstrapName)}
	if definition := r.start.root; definition != nil {
		root = &Kustomization{ID: definition.ID, Definition: definition.Definition, spec: definition.spec, inherited: definition.inherited}
	}
	r.byID[root.ID] = root
	for level := []*Kustomization{root}; len(level) > 0 && ctx.Err() == nil; {
		r.kustomizations = append(r.kustomizations, level...)
		memo.Each(len(level), func(i int) { level[i].err = r.reconcile(ctx, level[i]) })
		var next []*Kustomization
		for _, k := range level {
			next = append(next, r.adopt(k)...)
		}
		level = next
	}
}

// adopt notes the objects that a Kustomization has applied, and returns the new Kustomizations among them.
func (r *round) adopt(parent *Kustomization) []*Kustomization {
	var children []*Kustomization
	for i, draft := range parent.Objects {
		id := draft.ID()
		if !parent.isRemote() {
			r.objects.add(draft, parent)
		}
		switch known := r.byID[id]; {
		case !isKustomization(id):
		case known == nil || parent.isRemote():
			child := r.newKustomization(parent, i)
			children = append(children, child)
			if !parent.isRemote() {
				r.byID[id] = child
			}
		case known.Parent == nil:
			known.Parent, known.Index = parent, i
		}
		if k := r.byID[id]; k != nil && !parent.isRemote() {
			r.appliedBy[k] = append(r.appliedBy[k], parent.Name())
		}
	}
	return children
}

func (r *round) newKustomization(parent *Kustomization, index int) *Kustomization {
	draft := parent.Objects[index]
	k := &Kustomization{ID: draft.ID(), Definition: draft, Parent: parent, Index: index, inherited: parent.placeholders()}
	fields, err := parent.open(r.Vault, draft)
	switch {
	case errors.Is(err, errNoKey):
		k.block("it is encrypted, and no available key decrypts it")
	case err != nil:
		k.err = err
	default:
		k.err = k.decode(fields)
	}
	if parent.isRemote() {
		k.NotFollowed, k.IsBlocked = "it is for the Flux of another cluster", false
	}
	return k
}

func (k *Kustomization) block(format string, args ...any) {
	k.NotFollowed, k.IsBlocked = fmt.Sprintf(format, args...), true
}

// reconcile works out the objects of a Kustomization.
func (r *round) reconcile(ctx context.Context, k *Kustomization) error {
	if k.NotFollowed != "" || k.err != nil {
		return k.err
	}
	source, dir, err := r.locate(k)
	if err != nil || k.NotFollowed != "" {
		return err
	}
	folder := Folder{Files: source.files, Source: source.key, Dir: dir, Settings: k.settings(), Decrypts: k.decrypts()}
	if k.Build, err = r.builds.Do(folder.Key(), func() (*Build, error) { return r.Build(ctx, folder) }); err != nil {
		return err
	}
	if k.variables, err = r.loadVariables(k); err != nil {
		return err
	}
	objects := make([]manifest.Draft, len(k.Build.Drafts))
	for i, draft := range k.Build.Drafts {
		if draft.Fields, err = k.variables.substituteIn(draft); err != nil {
			return err
		}
		objects[i] = k.label(draft)
	}
	k.Objects = objects
	return nil
}

// locate returns the source and the directory of a Kustomization, or says in it why it cannot be followed.
func (r *round) locate(k *Kustomization) (sourceFolder, string, error) {
	if k.Definition.Fields == nil {
		return r.folderAt(r.start.top, ""), r.Root, nil
	}
	if name := k.inherited.firstIn([]any{k.ID.Namespace, k.ID.Name, k.spec.Path, k.sourceID().Name, k.spec.Components}); name != "" {
		k.block("its name, source, path or components depend on ${%s}, which is not known here", name)
		return sourceFolder{}, "", nil
	}
	source, err := r.source(k.sourceID())
	if k.NotFollowed = source.absence; err != nil || source.absence != "" {
		return source, "", err
	}
	if r.isBootstrap(k.sourceID()) && r.hasOtherBootstrap(k.sourceID()) {
		k.findings.Add(k.finding(finding.ReferenceMissing, "has the source %s, and the cluster's source of that name is of another kind", nameOf(k.sourceID())).
			WithFix("correct sourceRef.kind"))
	}
	dir := source.join(k.spec.Path)
	exists, err := source.has(dir)
	switch {
	case exists || err != nil:
	case source.hasIncludes:
		k.NotFollowed = fmt.Sprintf("its path is not in this repository, and the includes of %s are not followed", nameOf(k.sourceID()))
	default:
		k.block("its path %s does not exist", k.spec.Path)
		k.findings.Add(k.finding(finding.PathMissing, "has the path %s, which its source %s does not have", k.spec.Path, nameOf(k.sourceID())).
			WithFix("correct spec.path, and check that no .sourceignore or sparseCheckout leaves it out"))
		if k == r.kustomizations[0] {
			// Flux applies the target's directory once more, with this very mistake in it.
			k.NotFollowed, dir = "", r.Root
		}
	}
	return source, dir, err
}

// lookUp returns an object of the cluster, or nil. It may be one that this round has yet to apply.
func (r *round) lookUp(id manifest.ID) *appliedObject {
	found := cmp.Or(r.objects.byID[id], r.earlier.byID[id])
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.lookups[id], found) {
		r.lookups[id] = append(r.lookups[id], found)
	}
	return found
}

// isSettled reports whether the next round would do the same as this one.
func (r *round) isSettled() bool {
	for id, answers := range r.lookups {
		if slices.ContainsFunc(answers, func(answer *appliedObject) bool { return !answer.equal(r.objects.byID[id]) }) {
			return false
		}
	}
	return r.findStart().equal(r.start)
}

func (r *round) firstError() error {
	for _, k := range r.kustomizations {
		switch {
		case k.err == nil:
		case k.Definition.Fields == nil:
			return k.err
		default:
			return fault.Errorf("%s (%s): %w", k.ID, k.Definition.Origin, k.err).At(k.Definition.Origin, k.Definition.Line)
		}
	}
	return nil
}
