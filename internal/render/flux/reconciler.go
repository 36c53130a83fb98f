// Package flux does what Flux's controllers do to objects. It follows Kustomizations, expands HelmReleases, and
// substitutes variables.
//
// Each kind that applies objects is a controller, and each kind that provides files is a source. A kind has one file,
// which registers it.
package flux

import (
	"context"
	"slices"

	"gitops-build/internal/fault"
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
	// Build is called once for each distinct request, in parallel.
	Build func(context.Context, BuildRequest) (*Build, error)

	// Namespace is the one that Flux runs in. TargetNamespace is the one that it gives a HelmRelease that has none.
	Namespace, TargetNamespace string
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
	// IsPublished is true if Flux will read an artifact, and so builds nothing from Git.
	IsPublished bool
	// InspectsReleases is true if HelmReleases are expanded only to be looked at, and helm-controller installs them.
	InspectsReleases bool

	builds  memo.Map[string, *Build]
	folders memo.Map[string, sourceFolder]
}

// Plan is all that Flux applies for a target, except for the objects of its HelmReleases.
type Plan struct{ round *round }

// Apply returns the Plan of a plain target, whose objects are given.
func (f *Reconciler) Apply(drafts []manifest.Draft) Plan {
	r := newRound(f, "", nil)
	r.units = []*unit{{objects: drafts, leavesVariables: f.InspectsReleases}}
	return Plan{r}
}

// maxRounds is far more than a chain of variables and sources needs.
const maxRounds = 12

// Follow builds the directory that Flux is bootstrapped on, each Kustomization in the result, and so on.
//
// A Kustomization may take its source or its variables from any other, and the root its own settings from itself.
// So, like Flux, we go round until nothing that was looked up has changed. If a Kustomization fails, the Plan has
// the others, and the Failures of its Expansion say why.
func (f *Reconciler) Follow(ctx context.Context, rootDir string) (Plan, error) {
	var last *round
	for range maxRounds {
		r := newRound(f, rootDir, last)
		r.run(ctx)
		if err := ctx.Err(); err != nil {
			return f.Apply(nil), err
		}
		if r.isSettled() {
			r.settle()
			return Plan{r}, nil
		}
		last = r
	}
	return f.Apply(nil), fault.Errorf("its Kustomizations change each other's settings endlessly").
		WithFix("look for a Kustomization whose patches add to its own spec")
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

// Built returns the objects of each unit as kustomize leaves them.
func (p Plan) Built() []manifest.Draft {
	var drafts []manifest.Draft
	for _, u := range p.round.units {
		for _, draft := range u.builtDrafts() {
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

// FollowsAny reports whether the repository defines a unit whose directory is in it.
func (p Plan) FollowsAny() bool {
	return slices.ContainsFunc(p.round.units, func(u *unit) bool { return u.parent != nil && u.build != nil })
}
