// Package render turns a Target into a cluster.State.
//
// It works in two steps. Plan builds the target and follows its Kustomizations. Expand then renders the HelmReleases
// that are asked for, and whatever else it takes to tell which fields are unstable and where the secrets went.
package render

import (
	"context"
	"maps"
	"slices"

	"gitops-build/internal/cache"
	"gitops-build/internal/chart"
	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/fetch"
	"gitops-build/internal/lock"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// Renderer renders the targets of one run. It is safe for concurrent use.
type Renderer struct {
	Files   *workspace.Workspace
	Charts  *chart.Source
	Sources *fetch.Fetcher
	Keys    *secret.Keys
	Lock    lock.Policy
	// Cache keeps plain targets, and Units the parts of clusters. Either may be nil.
	Cache *cache.Cache
	Units *UnitCache
	// Equivalence is nil except for the base of a diff.
	Equivalence Equivalence
	// NoDecrypt uses placeholders for encrypted values.
	NoDecrypt bool
	// Withheld names more environment variables to keep from plugins.
	Withheld []string
	// Remotes gives the addresses of the current repository. It may be nil.
	Remotes func() []string
}

// Render plans a target, and expands all of it. It fails if any unit does.
func (r Renderer) Render(ctx context.Context, t config.Target) (*cluster.State, error) {
	state, err := r.RenderPartly(ctx, t)
	if err != nil {
		return nil, err
	}
	return state, state.UnitErrors()
}

// RenderPartly is Render for a State that is only looked at. A unit that fails is one of its gaps.
func (r Renderer) RenderPartly(ctx context.Context, t config.Target) (*cluster.State, error) {
	plan, err := r.Plan(ctx, t)
	if err != nil {
		return nil, err
	}
	return plan.Expand(ctx, nil)
}

// Plan is a target whose HelmReleases are not expanded yet. Call Expand once.
type Plan struct {
	job *job
	// Either the cache has the whole result, or the first pass is half done, or planning has failed.
	cached *result
	first  *pass
	err    error
}

// Plan builds a target, and follows its Kustomizations if it is recursive.
func (r Renderer) Plan(ctx context.Context, t config.Target) (*Plan, error) {
	return r.newJob(t).start(ctx)
}

// PlanBeside is Plan for the same target at another commit. A release that is the same in both is rendered once.
func (r Renderer) PlanBeside(ctx context.Context, t config.Target, other *Plan) (*Plan, error) {
	j := r.newJob(t)
	// The key of an output does not cover what lookup finds, or the values that are recorded.
	isSelfContained := len(t.WithObjects) == 0 && t.Generated == ""
	if other.first != nil && isSelfContained && t.InspectsReleases() && t.Fingerprint() == other.job.Fingerprint() {
		j.outputs = other.job.outputs
	}
	return j.start(ctx)
}

func (j *job) start(ctx context.Context) (*Plan, error) {
	if cached := j.renderer.cached(j.Target); cached != nil {
		return &Plan{job: j, cached: cached}, nil
	}
	first := j.firstPass()
	if err := first.plan(ctx); err != nil {
		return nil, first.redact(err)
	}
	return &Plan{job: j, first: first}, nil
}

// PlanNothing returns the Plan of a target that does not exist, as on one side of a diff.
func PlanNothing(t config.Target) *Plan { return &Plan{job: &job{Target: t}, cached: &result{}} }

// PlanFailure returns a Plan whose Expand gives the error with which planning has failed.
func PlanFailure(t config.Target, err error) *Plan { return &Plan{job: &job{Target: t}, err: err} }

// Empty returns the State of a target that does not exist.
func Empty(t config.Target) *cluster.State { return new(result).finish(t) }

// Expand finishes the render. The HelmReleases in skip stay as they are. It may render the target again, to find
// unstable fields and to trace secrets. A unit that fails is one of the State's gaps.
func (p *Plan) Expand(ctx context.Context, skip map[manifest.ID]bool) (*cluster.State, error) {
	result, err := p.result(ctx, skip)
	if err != nil {
		return nil, err
	}
	if p.job.Stages {
		result.splitIntoStages()
	}
	return result.finish(p.job.Target), nil
}

func (p *Plan) result(ctx context.Context, skip map[manifest.ID]bool) (*result, error) {
	if p.first == nil {
		return p.cached, p.err
	}
	p.job.skip = skip
	result, err := p.first.complete(ctx)
	if err != nil || !exposesPatch(p.job.Target, result) {
		return result, err
	}
	// If Flux could not open the result either, the first render has the finding that says what to do.
	if encrypted, err := p.job.withPatchesEncrypted(ctx); err == nil {
		return encrypted, nil
	}
	return result, nil
}

// Settings returns what a target says of the cluster that it goes to.
func Settings(t config.Target) cluster.Settings {
	return cluster.Settings{
		KubeVersion: t.KubeVersion, APIVersions: slices.Clone(t.APIVersions), FluxVersion: t.FluxVersion,
		TargetNamespace: t.TargetNamespace, FluxNamespace: t.FluxNamespace,
		IsPublished: t.To != "", CommitsReleases: t.Manifests != "" && t.AsConfigured().ExpandHelmReleases,
		InspectsReleases: t.InspectsReleases(), VerifiesArtifact: t.SignKey != "" || t.VerifySecret != "",
		KeepsRemoved: t.To != "" && !t.Prune, LocalSources: slices.Sorted(maps.Keys(t.LocalSources.Map())),
	}
}

// Reader reads the files that a target may read.
func (r Renderer) Reader(t config.Target) *workspace.Reader {
	return r.Files.Reader(workspace.Scope{
		Root: t.Root, Unrestricted: t.Unrestricted(), AllowedPaths: t.AllowedPaths, Lock: r.Lock,
		Mirrors: t.Mirrors,
	})
}

func (r Renderer) vault() *secret.Vault {
	if r.NoDecrypt {
		return r.Keys.Vault(secret.Placeholder)
	}
	return r.Keys.Vault(secret.Decrypt)
}
