package render

import (
	"context"
	"slices"

	"gitops-build/internal/config"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// Inputs is what a target's render depends on.
type Inputs struct {
	Kind Kind
	// Paths maps each real path to whether all that lies under it counts too.
	Paths map[string]bool
	// Complete is false if the render may also depend on something else.
	Complete bool
}

// Inputs finds what a target would read, without rendering it or using a key.
func (r Renderer) Inputs(ctx context.Context, t config.Target) Inputs {
	j := r.newJob(t, r.Keys.Vault(secret.StandIn))
	kind, path, err := j.detect(j.env.Files)
	complete := false
	switch {
	case err != nil:
	case kind == Kustomization:
		complete = kustomize.Touch(ctx, j.env, path)
	case kind == Chart:
		complete = j.touchChart(ctx, path)
	case t.IsLocal():
		_, err = j.load(ctx, j.env)
		complete = err == nil
	}
	return Inputs{Kind: kind, Paths: j.env.Files.Touched(), Complete: complete && !t.ExpandHelmReleases && j.env.Files.Repeatable()}
}

func (j *job) touchChart(ctx context.Context, path string) bool {
	paths := slices.Clone(j.Values)
	for _, argument := range j.SetFile {
		note := helm.SetFile(func(path string) ([]byte, error) {
			paths = append(paths, path)
			return nil, nil
		})
		if note(argument, manifest.Map{}) != nil {
			return false
		}
	}
	for _, step := range j.postRenderers() {
		if step.Kustomize == nil {
			return false
		}
		for _, patch := range step.Kustomize.Patches {
			if patch.Path != "" {
				paths = append(paths, patch.Path)
			}
		}
	}
	for _, path := range paths {
		if httpclient.IsURL(path) || path == workspace.Stdin {
			return false
		}
		if _, err := j.env.Files.ReadFile(path); err != nil {
			return false
		}
	}
	if j.Repo != "" {
		return j.env.Charts.IsSettled(j.ref())
	}
	_, err := j.env.Charts.Local(ctx, j.env.Files, path)
	return err == nil
}
