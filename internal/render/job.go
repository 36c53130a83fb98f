package render

import (
	"context"

	"gitops-build/internal/config"
	"gitops-build/internal/git"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/plugin"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/workspace"
)

// job is what the passes over one target share: its inputs, each read once.
type job struct {
	config.Target
	renderer Renderer
	files    *workspace.Reader
	plugins  plugin.Runner
	trees    memo.Map[string, *kustomization.Kustomization]
	outputs  *memo.Map[helm.OutputKey, *helm.Output]
	units    *UnitCache
	// failed holds the units that have failed in the first pass.
	failed map[manifest.ID]bool
	// skip holds the HelmReleases that no pass expands.
	skip map[manifest.ID]bool
	// listsOnly renders no chart and runs no plugin of a cluster, since only its inputs are wanted.
	listsOnly bool
	// keepsPatchesEncrypted merges each encrypted patch as ciphertext, for Flux to decrypt.
	keepsPatchesEncrypted bool
}

func (r Renderer) newJob(t config.Target) *job {
	outputs := &memo.Map[helm.OutputKey, *helm.Output]{}
	units := r.Units
	if units == nil {
		units = NewUnitCache(nil)
	}
	return &job{Target: t, renderer: r, outputs: outputs, units: units, files: r.Reader(t), plugins: plugin.Runner{
		Refuse: t.NoExec, Timeout: t.PluginTimeout, Home: t.PluginHome,
		Network: t.Network, Mounts: t.Mount, Env: t.Env, Withheld: r.Withheld,
	}}
}

// withPatchesEncrypted renders the target again from the start, and decrypts no patch.
func (j *job) withPatchesEncrypted(ctx context.Context) (*result, error) {
	again := j.renderer.newJob(j.Target)
	again.skip = j.skip
	again.keepsPatchesEncrypted = true
	first := again.firstPass()
	if err := first.plan(ctx); err != nil {
		return nil, first.redact(err)
	}
	return first.complete(ctx)
}

func (j *job) isPublished() bool { return j.To != "" }

func (j *job) workTree() string {
	if top := git.Top(j.Root); top != "" && (top == j.Root || !j.Recursive) {
		return top
	}
	return j.Root
}

func (j *job) remotes() []string {
	if j.renderer.Remotes == nil {
		return nil
	}
	return j.renderer.Remotes()
}
