// Package render turns one Target into its objects, its findings and the record
// of its inputs. It also keeps the render cache.
package render

import (
	"context"
	"reflect"
	"slices"

	"gitops-build/internal/cache"
	"gitops-build/internal/chart"
	"gitops-build/internal/check"
	"gitops-build/internal/config"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/plugin"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// Renderer renders the targets of one run. It is safe for concurrent use.
type Renderer struct {
	Files  *workspace.Workspace
	Charts *chart.Source
	Keys   *secret.Keys
	// Cache may be nil.
	Cache *cache.Cache
	// NoDecrypt uses placeholders for encrypted values.
	NoDecrypt bool
	// Withheld names more environment variables to keep from plugins.
	Withheld []string
	// Remotes gives the addresses of the current repository.
	Remotes func() []string
	// Builds and Counterpart may be nil.
	Builds      *SharedBuilds
	Counterpart *Counterpart
	// IsAsInWorkTree is set for the base of a diff. It reports whether a root in the work tree is the
	// counterpart of one in the base, and some paths beneath it are the same in both.
	IsAsInWorkTree func(root, baseRoot string, paths map[string]bool) bool
}

// Result is what a target renders to.
type Result struct {
	Set manifest.Set
	// SecondRender is nil if another render is sure to give the same.
	SecondRender manifest.Set
	// PlaceholderRender is a render with other placeholders for the encrypted values. It counts only if HasPlaceholders.
	PlaceholderRender manifest.Set
	HasPlaceholders   bool
	// ReleasesWithoutValues lists the HelmReleases whose encrypted values have no placeholders.
	ReleasesWithoutValues []manifest.ID
	Hints                 []helm.Hint
	Findings              finding.List
	// HelmReleases holds those that were replaced by their objects.
	HelmReleases manifest.Set
	// OmittedCRDs holds the text of the charts' CRDs that are left out, if an object is of their kind.
	OmittedCRDs [][]byte
	// Cluster is nil unless the target is recursive.
	Cluster *Cluster
	secret.Trace
	Description
}

// Description tells what a Result was made from.
type Description struct {
	Kind Kind
	// Charts lists each chart, and Pins each download.
	Charts []ChartInfo
	Pins   []chart.Pin
	// Prefixes lists what the releases put before the names of their objects.
	Prefixes []string
	// Sources lists the files that were read, as paths from the root.
	Sources []string
	// ClusterKinds lists the cluster-scoped kinds that CRDs define, whether or not those are in the output.
	ClusterKinds []manifest.ID
}

// ChartInfo identifies a chart.
type ChartInfo struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Digest  string `json:"digest"`
}

// Render renders a target, or takes the result from the cache.
func (r Renderer) Render(ctx context.Context, t config.Target) (*Result, error) {
	result, err := r.objects(ctx, t)
	if err == nil && t.Stages {
		result.splitIntoStages()
	}
	return result, err
}

func (r Renderer) objects(ctx context.Context, t config.Target) (*Result, error) {
	if result := r.cached(t); result != nil {
		return result, nil
	}
	result, err := r.newJob(t).render(ctx)
	if err == nil && exposesPatch(t, result) {
		j := r.newJob(t)
		j.keepsPatchesEncrypted = true
		// If Flux could not open the result either, the first render has the finding that says what to do.
		if encrypted, err := j.render(ctx); err == nil {
			return encrypted, nil
		}
	}
	return result, err
}

func (j *job) render(ctx context.Context) (*Result, error) {
	r, t := j.renderer, j.Target
	first := j.newPass(r.vault())
	result, err := first.result(ctx)
	if err != nil {
		return nil, first.redact(err)
	}
	inputs, digest := j.files.Record()
	result.Sources = workspace.FilesRead(inputs)
	switch {
	case first.vault.Used() && r.NoDecrypt:
		if err := first.varyPlaceholders(ctx, result); err != nil {
			return nil, err
		}
	// A cluster depends on the clone's remotes, which the cache does not record.
	case !t.Recursive && !first.vault.Used() && j.files.Repeatable() && !first.mayBeUnstable():
		r.store(t, inputs, digest, result)
	}
	return result, ctx.Err()
}

// job is what the passes over one target share: its inputs, each read once.
type job struct {
	config.Target
	renderer Renderer
	files    *workspace.Reader
	plugins  plugin.Runner
	trees    memo.Map[string, *kustomization.Kustomization]
	// listsOnly renders no chart and runs no plugin of a cluster, since only its inputs are wanted.
	listsOnly bool
	// keepsPatchesEncrypted merges each encrypted patch as ciphertext, for Flux to decrypt.
	keepsPatchesEncrypted bool
	outputs               memo.Map[helm.OutputKey, *helm.Output]
}

// Reader reads the files that a target may read.
func (r Renderer) Reader(t config.Target) *workspace.Reader {
	return r.Files.Reader(workspace.Scope{Root: t.Root, Unrestricted: t.Unrestricted(), AllowedPaths: t.AllowedPaths})
}

func (r Renderer) vault() *secret.Vault {
	if r.NoDecrypt {
		return r.Keys.Vault(secret.Placeholder)
	}
	return r.Keys.Vault(secret.Decrypt)
}

func (r Renderer) newJob(t config.Target) *job {
	return &job{Target: t, renderer: r, files: r.Reader(t), plugins: plugin.Runner{
		Refuse: t.NoExec, Timeout: t.PluginTimeout, Home: t.PluginHome,
		Network: t.Network, Mounts: t.Mount, Env: t.Env, Withheld: r.Withheld,
	}}
}

// result runs the first pass, and a second if that may differ.
func (p *pass) result(ctx context.Context) (*Result, error) {
	drafts, err := p.run(ctx)
	if err != nil {
		return nil, err
	}
	scopes := manifest.ScopesOf(drafts, p.omittedCRDs())
	result := &Result{Set: manifest.Finish(drafts), Findings: p.findings}
	result.HelmReleases, result.ReleasesWithoutValues = manifest.Finish(p.helmReleases), p.releasesWithoutValues
	if p.Recursive {
		result.Findings = append(result.Findings, check.MissingNamespaces(check.OfKnownScope(result.Set, drafts), scopes, func(f finding.Finding) bool { return p.Policy().Allows(f.Code, f.Object) })...)
		result.Cluster, err = p.describeCluster(ctx)
	} else if err = p.blameEncryptedPatch(check.Applicable(drafts, p.files.Contents, p.Raw)); p.TargetNamespace == "" {
		result.Findings = append(result.Findings, check.MissingNamespaces(result.Set, scopes, func(f finding.Finding) bool { return p.Policy().Allows(f.Code, f.Object) })...)
	}
	if err != nil {
		return nil, err
	}
	if p.mayBeUnstable() {
		if result.SecondRender, err = p.renderAgain(ctx, drafts, result.Set); err != nil {
			return nil, err
		}
	}
	if result.Trace, err = p.traceSecrets(ctx, withHelmReleases(p, drafts), withHelmReleases); err != nil {
		return nil, err
	}
	result.Kind, _, err = p.detect()
	result.ClusterKinds, result.OmittedCRDs = scopes.ClusterKinds(), p.omittedCRDsFor(result.Set)
	result.describeReleases(p.releases)
	return result, err
}

func withHelmReleases(p *pass, drafts []manifest.Draft) []manifest.Draft {
	return append(drafts, p.helmReleases...)
}

// renderAgain returns the objects of a second render. drafts are those of the first, and set holds them printed.
func (p *pass) renderAgain(ctx context.Context, drafts []manifest.Draft, set manifest.Set) (manifest.Set, error) {
	again := p.newPass(p.vault)
	again.helm.IsSecondRender, again.helm.Generated = true, p.helm.Generated
	second, err := again.run(ctx)
	printed := make(manifest.Set, len(second))
	for i, draft := range second {
		if i < len(drafts) && reflect.DeepEqual(draft.Fields, drafts[i].Fields) {
			printed[i] = set[i]
		} else {
			printed[i] = draft.Object()
		}
	}
	return printed, err
}

func (r *Result) describeReleases(releases []helm.Rendered) {
	for i, release := range releases {
		c := release.Chart
		r.Prefixes = append(r.Prefixes, release.Name+"-"+c.Name(), release.Name, c.Name())
		r.Hints = append(r.Hints, release.Hints...)
		isRepeat := slices.ContainsFunc(releases[:i], func(earlier helm.Rendered) bool {
			return earlier.Chart.Digest == c.Digest && slices.Equal(earlier.Chart.Pins(), c.Pins())
		})
		if !isRepeat {
			r.Charts = append(r.Charts, ChartInfo{Name: c.Name(), Version: c.Version(), Digest: c.Digest})
			r.Pins = append(r.Pins, c.Pins()...)
		}
	}
}
