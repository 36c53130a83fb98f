// Package flux does what Flux's controllers do to objects. It follows Kustomizations, expands HelmReleases, and
// substitutes variables.
//
// Each kind that applies objects is a controller, and each kind that provides files is a source. A kind has one file,
// which registers it.
package flux

import (
	"context"
	"slices"

	"gitops-build/internal/fetch"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/workspace"
)

// Reconciler works out what Flux applies for one target.
type Reconciler struct {
	Files *workspace.Reader
	// Helm renders the releases. Its Vault decrypts for every controller.
	Helm helm.Renderer
	// Fetcher downloads the sources of charts. With FetchesSources, it also downloads those of Kustomizations.
	Fetcher        *fetch.Fetcher
	FetchesSources bool
	// Build is called once for each distinct request, in parallel.
	Build func(context.Context, BuildRequest) (*Build, error)

	// Releases keeps the objects of the HelmReleases that are only inspected. It may be nil.
	Releases *ReleaseCache
	// ResourceSets keeps those of the ResourceSets. It may be nil.
	ResourceSets *ResourceSetCache
	// Namespace is the one that Flux runs in. TargetNamespace is the one that it gives a HelmRelease that has none.
	Namespace, TargetNamespace string
	// FluxVersion, if not empty, replaces the version that the cluster states.
	FluxVersion string
	// WorkTree is the top of the repository, and Remotes gives its addresses.
	WorkTree string
	Remotes  func() []string
	// LocalSources holds the directory of each source that the user has named, by KIND/NAMESPACE/NAME.
	LocalSources map[string]string
	// Outside holds the objects that the cluster has beside the target's.
	Outside []manifest.Draft
	// Variables holds the values of the variables that nothing in the repository sets.
	Variables Variables
	// Raw leaves each release's objects as Helm prints them.
	Raw bool
	// PublishedTo is the address of the artifact that Flux will read in place of Git, or "".
	PublishedTo string
	// InspectsReleases is true if HelmReleases are expanded only to be looked at, and helm-controller installs them.
	InspectsReleases bool

	builds       memo.Map[string, *Build]
	folders      memo.Map[string, sourceFolder]
	isDir        memo.Map[string, bool]
	markedCharts memo.Map[string, bool]
}

func (f *Reconciler) isPublished() bool { return f.PublishedTo != "" }

// Plan is all that Flux applies for a target, except for the objects of its HelmReleases.
type Plan struct{ round *round }

// Apply returns the Plan of a plain target, whose objects are given.
func (f *Reconciler) Apply(drafts []manifest.Draft) Plan {
	r := newRound(f, "", start{})
	for i := range drafts {
		drafts[i].IsPrivate = f.Helm.Vault.Used()
	}
	r.units = []*unit{{objects: drafts, leavesVariables: f.InspectsReleases}}
	return Plan{r}
}

// Follow builds the directory that Flux is bootstrapped on, each Kustomization in the result, and so on.
//
// A Kustomization may take its source or its variables from any other, and the root its own settings from itself.
// So, like Flux, we go round until nothing that was looked up has changed. If a Kustomization fails, the Plan has
// the others, and the Failures of its Expansion say why.
func (f *Reconciler) Follow(ctx context.Context, rootDir string) (Plan, error) {
	r, err := f.follow(ctx, rootDir, nil, nil)
	if err != nil {
		return f.Apply(nil), err
	}
	return Plan{r}, nil
}

// follow returns the round that has settled. last may be nil, and installed is as in round.
func (f *Reconciler) follow(
	ctx context.Context, rootDir string, last *round, installed map[manifest.ID][]manifest.Draft,
) (*round, error) {
	r, err := f.runRounds(ctx, rootDir, last, installed)
	if err != nil {
		return nil, err
	}
	if guess, ok := r.guessSync(); ok {
		trial := newRound(f, rootDir, guess)
		trial.installed = installed
		if trial.run(ctx) == nil && trial.next.bootstrap == guess.bootstrap {
			if r, err = f.runRounds(ctx, rootDir, trial, installed); err != nil {
				return nil, err
			}
		}
	}
	r.settle(ctx)
	return r, ctx.Err()
}

func (f *Reconciler) runRounds(
	ctx context.Context, rootDir string, last *round, installed map[manifest.ID][]manifest.Draft,
) (*round, error) {
	for range maxRounds {
		r := newRound(f, rootDir, start{top: f.WorkTree})
		r.installed = installed
		if last != nil {
			r.start = last.next
			r.earlier = last.objects
			r.earlierVersion = last.flux().Version
		}
		if err := r.run(ctx); err != nil || r.isSettled() {
			return r, err
		}
		last = r
	}
	return nil, errEndless()
}

// Builds returns each distinct Build of the Plan.
func (p Plan) Builds() []*Build {
	var builds []*Build
	isListed := map[*Build]bool{nil: true}
	for _, u := range p.round.units {
		if !isListed[u.build] {
			isListed[u.build] = true
			builds = append(builds, u.build)
		}
	}
	return builds
}

// Built returns the objects of each unit that can be published, as kustomize leaves them.
func (p Plan) Built() []manifest.Draft {
	var drafts []manifest.Draft
	for _, u := range p.round.units {
		for _, draft := range u.publishedDrafts() {
			draft.Owner = u.name()
			drafts = append(drafts, draft)
		}
	}
	return drafts
}

// IsBlocked reports whether a unit has failed, or could not be followed although its source is available.
func (p Plan) IsBlocked() bool {
	return slices.ContainsFunc(p.round.units, func(u *unit) bool { return u.isBlocked || u.err != nil })
}

// UnavailablePaths returns the path of each Kustomization whose source is not available.
func (p Plan) UnavailablePaths() []string {
	var paths []string
	for _, u := range p.round.units {
		k, isKustomization := u.controller.(*fluxKustomization)
		if isKustomization && u.notFollowed != "" && !u.isBlocked {
			paths = append(paths, cleanPath(k.spec.Path))
		}
	}
	return paths
}

// DefinesRoot reports whether a Kustomization or a FluxInstance has the target's directory as its path.
func (p Plan) DefinesRoot() bool {
	r := p.round
	return r.isCluster() && r.root.isDefined() && r.appliesRoot(r.root, r.start.top)
}

// FollowsAny reports whether the repository defines a unit whose directory is in it.
func (p Plan) FollowsAny() bool {
	return slices.ContainsFunc(p.round.units, func(u *unit) bool { return u.parent != nil && u.build != nil })
}
