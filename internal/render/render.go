// Package render turns a Target into a Set.
package render

import (
	"cmp"
	"context"
	"path/filepath"

	"gitops-build/internal/cache"
	"gitops-build/internal/chart"
	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/plugin"
	"gitops-build/internal/render/env"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/render/helm"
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
	// NoDecrypt uses stand-ins for encrypted values.
	NoDecrypt bool
	// Withheld names more environment variables to keep from plugins.
	Withheld []string
	// Remotes gives the addresses of the Git repository at hand.
	Remotes func() []string
}

// Result is what a target renders to.
type Result struct {
	Set manifest.Set
	// Again is a second render, or nil if that is sure to give the same.
	Again manifest.Set
	// Other is a render with other stand-ins. It counts only if HasStandIns.
	Other       manifest.Set
	HasStandIns bool
	// Blind lists the HelmReleases whose values have no stand-ins.
	Blind    []manifest.ID
	Hints    []helm.Hint
	Findings manifest.Findings
	Mask     secret.Mask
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
}

// ChartInfo identifies a chart.
type ChartInfo struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Digest  string `json:"digest"`
}

// Render renders a target, or takes the result from the cache.
func (r Renderer) Render(ctx context.Context, t config.Target) (*Result, error) {
	if result := r.cached(t); result != nil {
		return result, nil
	}
	j := r.newJob(t, r.vault())
	result, err := j.render(ctx)
	mask := j.mask()
	if err != nil {
		return nil, fault.Rewrite(err, mask.Text)
	}
	result.Mask = mask.ForReports()
	inputs, digest := j.env.Files.Record()
	for _, in := range inputs {
		if in.IsRead() {
			result.Sources = append(result.Sources, in.Path)
		}
	}
	switch {
	case j.env.Vault.Used() && r.NoDecrypt:
		if err := r.varyStandIns(ctx, j, result); err != nil {
			return nil, err
		}
	case j.env.Vault.Used():
		r.traceSecrets(ctx, j, result)
	case j.env.Files.Repeatable() && !j.env.Summary().MayVary:
		r.store(t, inputs, digest, result)
	}
	return result, ctx.Err()
}

// job is the render of one target.
type job struct {
	config.Target
	env      *env.Env
	expander *flux.Expander
	kind     Kind
}

// Reader reads the files that a target may read.
func (r Renderer) Reader(t config.Target) *workspace.Reader {
	return r.Files.Reader(workspace.Scope{Root: t.Root, Unrestricted: t.Unrestricted(), AllowedPaths: t.AllowedPaths})
}

func (r Renderer) vault() *secret.Vault {
	if r.NoDecrypt {
		return r.Keys.Vault(secret.StandIn)
	}
	return r.Keys.Vault(secret.Decrypt)
}

func (r Renderer) newJob(t config.Target, vault *secret.Vault) *job {
	j := &job{Target: t, env: env.New(env.Settings{
		Files: r.Reader(t), Charts: r.Charts, Vault: vault,
		KubeVersion: t.KubeVersion, APIVersions: t.APIVersions, Raw: t.Raw,
		Plugins: plugin.Runner{
			Refuse: t.NoExec, Timeout: t.PluginTimeout, Home: t.PluginHome,
			Network: t.Network, Mounts: t.Mount, Env: t.Env, Withheld: r.Withheld,
		},
	})}
	j.expander = &flux.Expander{Remotes: r.Remotes, Namespace: t.TargetNamespace, Substitute: j.substituteIn}
	if t.ExpandHelmReleases {
		j.expander.WorkTree = cmp.Or(config.GitTop(t.Root), t.Root)
	}
	return j
}

func (j *job) render(ctx context.Context) (*Result, error) {
	drafts, err := j.pass(ctx, j.env)
	if err != nil {
		return nil, err
	}
	result := &Result{Set: manifest.Finish(drafts)}
	if err := j.check(drafts, result.Set); err != nil {
		return nil, err
	}
	if j.env.Summary().MayVary {
		if result.Again, err = j.again(ctx, drafts, result.Set); err != nil {
			return nil, err
		}
	}
	summary := j.env.Summary()
	result.Findings, result.Hints, result.Kind, result.Prefixes = summary.Findings, summary.Hints, j.kind, summary.Prefixes
	for _, c := range summary.Charts {
		result.Charts = append(result.Charts, ChartInfo{Name: c.Name(), Version: c.Version(), Digest: c.Digest})
		result.Pins = append(result.Pins, c.Pins()...)
	}
	return result, nil
}

// pass takes the target once through every step that makes or changes objects.
func (j *job) pass(ctx context.Context, e *env.Env) ([]manifest.Draft, error) {
	drafts, err := j.load(ctx, e)
	if err != nil {
		return nil, err
	}
	if drafts, err = j.substitute(e, drafts); err != nil {
		return nil, err
	}
	if j.ExpandHelmReleases {
		outside, err := j.outsideObjects(ctx, e)
		if err != nil {
			return nil, err
		}
		if drafts, err = j.expander.Expand(ctx, e, drafts, outside); err != nil {
			return nil, err
		}
	}
	if drafts = dropLocalConfig(drafts); j.Raw {
		return drafts, nil
	}
	return flatten(e, drafts)
}

func (j *job) outsideObjects(ctx context.Context, e *env.Env) ([]manifest.Draft, error) {
	var outside []manifest.Draft
	for _, path := range j.WithObjects {
		drafts, err := loadTree(ctx, e.Quiet(), filepath.Clean(path))
		if err != nil {
			return nil, err
		}
		outside = append(outside, drafts...)
	}
	return j.substitute(e.Quiet(), outside)
}
