package render

import (
	"context"
	"path/filepath"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/workspace"
)

// detect returns the target's kind, and the path to render it from.
func (j *job) detect() (cluster.SourceKind, string, error) {
	files, path := j.files, j.Path
	switch {
	case j.Repo != "":
		return cluster.FromChart, path, nil
	case path == workspace.Stdin:
		return cluster.FromManifests, path, nil
	}
	kind, _, err := files.Stat(path)
	switch {
	case err != nil:
		return "", "", err
	case kind == workspace.Missing:
		return "", "", files.ErrMissing(path)
	case kind == workspace.Dir:
	case manifestdir.IsMarker(filepath.Base(path)):
		path = filepath.Dir(path)
	case strings.HasSuffix(path, ".tgz") || strings.HasSuffix(path, ".tar.gz"):
		return cluster.FromChart, path, nil
	default:
		return cluster.FromManifests, path, nil
	}
	if found, err := kustomization.Find(files, path); err != nil || found != "" {
		return cluster.FromKustomization, path, err
	}
	if kind, _, err := files.Stat(filepath.Join(path, "Chart.yaml")); err != nil || kind != workspace.Missing {
		return cluster.FromChart, path, err
	}
	return cluster.FromManifests, path, nil
}

// load returns the objects as the target's own tool gives them.
func (p *pass) load(ctx context.Context) ([]manifest.Draft, error) {
	kind, path, err := p.detect()
	switch {
	case err != nil:
		return nil, err
	case kind == cluster.FromChart:
		return p.renderChart(ctx, path)
	case len(p.ChartOnly) > 0:
		return nil, fault.Errorf("%s is for a chart, and this target is not one", p.ChartOnly[0]).
			At(p.File, p.Line).OfKind(fault.ErrUsage).
			WithFix("remove it; a kustomization takes such settings in helmCharts")
	case kind == cluster.FromKustomization:
		return p.buildKustomization(ctx, path)
	}
	return p.loadManifests(ctx, path)
}

func (p *pass) readManifests(reader manifestdir.Reader, path string) ([]manifest.Draft, error) {
	drafts, err := reader.Read(path)
	for _, draft := range drafts {
		p.vault.RedactInErrors(draft.Fields)
	}
	return drafts, err
}

// loadAsFlux reads a path as Flux does: each kustomization in it is built, and
// all other manifests are taken as they are.
func (p *pass) loadAsFlux(ctx context.Context, path string) ([]manifest.Draft, error) {
	return p.readManifests(manifestdir.Reader{
		Files: p.files, Nested: func(dir, _ string) ([]manifest.Draft, error) { return p.buildKustomization(ctx, dir) },
	}, path)
}
