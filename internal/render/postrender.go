package render

import (
	"context"
	"fmt"
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/workspace"
)

// Stream is a set of changes to the objects on standard input.
type Stream struct {
	// Patches are applied in order, each under the name of its file.
	Patches []NamedPatches
	// Component is the directory of a kustomize Component, applied last, or "".
	Component string
}

// NamedPatches is the content of one file of patches.
type NamedPatches struct {
	Name string
	config.Patches
}

// PostRender changes the objects on standard input, and does nothing else to them.
func (r Renderer) PostRender(ctx context.Context, t config.Target, stream Stream) (*cluster.State, error) {
	p := r.newJob(t).newPass(r.vault())
	drafts, err := p.changeStream(ctx, stream)
	if err != nil {
		return nil, p.redact(err)
	}
	changed := result{State: cluster.State{Objects: manifest.Finish(drafts), Findings: p.findings}}
	changed.Mask = p.vault.Mask(p.public()).WithoutPlainSecrets()
	return changed.finish(t), nil
}

func (p *pass) changeStream(ctx context.Context, stream Stream) ([]manifest.Draft, error) {
	drafts, err := manifestdir.Reader{Files: p.files, Rendered: true}.Read(workspace.Stdin)
	if err != nil {
		return nil, err
	}
	for _, draft := range drafts {
		p.vault.RedactInErrors(draft.Fields)
	}
	for _, named := range stream.Patches {
		if drafts, err = p.patch(ctx, named, drafts); err != nil {
			return nil, err
		}
	}
	if stream.Component == "" {
		return drafts, nil
	}
	component, err := kustomization.LoadComponent(ctx, p.files, stream.Component)
	if err != nil {
		return nil, err
	}
	return p.applyComponent(ctx, component, drafts)
}

func (j *job) postRenderers() []config.PostRenderer {
	if j.PostRenderer == "" {
		return j.PostRenderers
	}
	return append(slices.Clip(j.PostRenderers), config.PostRenderer{Exec: &config.Exec{Command: j.PostRenderer, Args: j.PostRendererArgs}})
}

func (p *pass) postRender(ctx context.Context, drafts []manifest.Draft) ([]manifest.Draft, error) {
	for i, step := range p.postRenderers() {
		var err error
		if step.Kustomize != nil {
			drafts, err = p.patch(ctx, NamedPatches{fmt.Sprintf("postRenderers[%d]", i), *step.Kustomize}, drafts)
		} else {
			drafts, err = p.filter(ctx, *step.Exec, drafts)
		}
		if err != nil {
			return nil, fault.Errorf("%w", err).At(p.File, p.Line)
		}
	}
	return drafts, nil
}

func (p *pass) patch(ctx context.Context, named NamedPatches, drafts []manifest.Draft) ([]manifest.Draft, error) {
	component, err := kustomization.PostRenderer(ctx, p.files, named.Name, named.Patches)
	if err != nil {
		return nil, err
	}
	return p.applyComponent(ctx, component, drafts)
}
