package render

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/plugin"
	"gitops-build/internal/render/env"
	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/workspace"
)

// Stream is a set of changes to the objects on standard input.
type Stream struct {
	// Patches are applied in order, each under the name of its file.
	Patches []NamedPatches
	// Component is the folder of a kustomize Component, applied last, or "".
	Component string
}

// NamedPatches is the content of one file of patches.
type NamedPatches struct {
	Name string
	config.Patches
}

// PostRender changes the objects on standard input, and does nothing else to them.
func (r Renderer) PostRender(ctx context.Context, t config.Target, stream Stream) (*Result, error) {
	j := r.newJob(t, r.vault())
	drafts, err := stream.apply(ctx, j.env)
	if err != nil {
		return nil, fault.Rewrite(err, j.mask().Text)
	}
	return &Result{Set: manifest.Finish(drafts), Findings: j.env.Summary().Findings, Mask: j.mask().ForReports()}, nil
}

func (s Stream) apply(ctx context.Context, e *env.Env) ([]manifest.Draft, error) {
	drafts, err := manifestdir.Reader{Files: e.Files, Rendered: true}.Read(workspace.Stdin)
	if err != nil {
		return nil, err
	}
	for _, draft := range drafts {
		e.Vault.RedactInErrors(draft.Fields)
	}
	for _, named := range s.Patches {
		if drafts, err = patch(ctx, e, named, drafts); err != nil {
			return nil, err
		}
	}
	if s.Component != "" {
		drafts, _, err = kustomize.PostRenderer{Name: e.Files.Name(s.Component), Component: s.Component}.Apply(ctx, e, drafts)
	}
	return drafts, err
}

func (j *job) postRenderers() []config.PostRenderer {
	if j.PostRenderer == "" {
		return j.PostRenderers
	}
	return append(slices.Clip(j.PostRenderers), config.PostRenderer{Exec: &config.Exec{Command: j.PostRenderer, Args: j.PostRendererArgs}})
}

func (j *job) postRender(ctx context.Context, e *env.Env, drafts []manifest.Draft) ([]manifest.Draft, error) {
	for i, step := range j.postRenderers() {
		var err error
		if step.Kustomize != nil {
			drafts, err = patch(ctx, e, NamedPatches{fmt.Sprintf("postRenderers[%d]", i), *step.Kustomize}, drafts)
		} else {
			name := step.Exec.Command
			if filepath.IsAbs(name) {
				name = e.Files.Name(name)
			}
			drafts, err = e.Filter(ctx, plugin.Command{Name: "post-renderer " + name, Path: step.Exec.Command, Args: step.Exec.Args, Dir: step.Exec.Dir}, drafts)
		}
		if err != nil {
			return nil, fault.Errorf("%w", err).At(j.File, j.Line)
		}
	}
	return drafts, nil
}

func patch(ctx context.Context, e *env.Env, named NamedPatches, drafts []manifest.Draft) ([]manifest.Draft, error) {
	changes := config.Patches{Patches: slices.Clone(named.Patches.Patches), Images: named.Images}
	for i, patch := range changes.Patches {
		if patch.Path != "" {
			data, _, err := e.Read(ctx, e.Files, "", patch.Path)
			if err != nil {
				return nil, err
			}
			changes.Patches[i].Patch = string(manifest.UTF8(data))
		}
	}
	p := kustomize.NewPostRenderer(named.Name, changes)
	drafts, unmatched, err := p.Apply(ctx, e, drafts)
	for _, index := range unmatched {
		e.Report(p.Unmatched(index))
	}
	return drafts, err
}
