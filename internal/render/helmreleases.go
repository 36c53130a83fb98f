package render

import (
	"context"
	"crypto/sha256"
	"fmt"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/flux"
)

func (p *pass) expandHelmReleases(ctx context.Context, drafts []manifest.Draft) ([]manifest.Draft, error) {
	outside, err := p.helm.Cluster()
	if err != nil {
		return nil, err
	}
	x := flux.Expander{
		Files: p.files, Helm: p.helm, Variables: p.variables(), Raw: p.Raw, Namespace: p.TargetNamespace,
		WorkTree: p.workTree(), Remotes: p.remotes, LocalSources: p.LocalSources.Map(), Cluster: p.cluster,
	}
	if counterpart := p.renderer.Counterpart; counterpart != nil {
		x.Skip = counterpart.unchanged(func() map[manifest.ID]string { return x.Digests(ctx, drafts, outside, p.sharedInputs(outside)) })
	}
	expansion, err := x.Expand(ctx, drafts, outside)
	p.report(expansion.Findings)
	for _, release := range expansion.Releases {
		p.addRelease(release)
	}
	p.releasesWithoutValues, p.helmReleases = expansion.WithoutValues, expansion.Replaced
	return expansion.Drafts, err
}

// sharedInputs returns a digest of what may affect any HelmRelease of the target.
func (p *pass) sharedInputs(outside []manifest.Draft) string {
	inputs := fmt.Append(manifest.Finish(outside).YAML(), p.KubeVersion, p.APIVersions, p.HelmVersion, p.Raw)
	if p.helm.Generated != nil {
		inputs = fmt.Append(inputs, p.helm.Generated.Values)
	}
	if lock := p.renderer.Charts.Lock; lock != nil {
		inputs = fmt.Append(inputs, lock.Charts)
	}
	return fmt.Sprintf("%x", sha256.Sum256(inputs))
}
