package render

import (
	"context"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/ksops"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/render/kustomize"
)

// buildKustomization evaluates the kustomization in dir. Its tree is loaded once for all passes.
func (p *pass) buildKustomization(ctx context.Context, dir string) ([]manifest.Draft, error) {
	k, err := p.trees.Do(dir, func() (*kustomization.Kustomization, error) { return kustomization.Load(ctx, p.files, dir) })
	if err != nil {
		return nil, err
	}
	charts := &chartRenderer{pass: p}
	defer charts.renderAhead(ctx, k)()
	result, err := kustomize.Build(ctx, k, p.kustomizeOptions(k, charts))
	p.report(result.Findings)
	return result.Drafts, err
}

// applyComponent changes objects that are already rendered.
func (p *pass) applyComponent(ctx context.Context, component *kustomization.Kustomization, drafts []manifest.Draft) ([]manifest.Draft, error) {
	result, err := kustomize.PostRender(ctx, component, drafts, p.kustomizeOptions(component, &chartRenderer{pass: p}))
	p.report(result.Findings)
	for _, patch := range result.Unmatched {
		p.findings = append(p.findings, patch.Unmatched())
	}
	return result.Drafts, err
}

func (p *pass) kustomizeOptions(k *kustomization.Kustomization, charts *chartRenderer) kustomize.Options {
	return kustomize.Options{AsKustomize: p.Raw, KeepsPatchesEncrypted: p.keepsPatchesEncrypted, Charts: charts, Secrets: ksops.New(p.vault, k), Plugins: p}
}
