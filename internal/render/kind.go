package render

import (
	"context"
	"path/filepath"
	"strings"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/render/env"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/workspace"
)

// Kind is what a target is.
type Kind string

// The kinds, in the order in which they are tried.
const (
	Kustomization Kind = "kustomization"
	Chart         Kind = "chart"
	Manifests     Kind = "manifests"
)

// detect returns the target's kind, and the path to render it from.
func (j *job) detect(files *workspace.Reader) (Kind, string, error) {
	path := j.Path
	switch {
	case j.Repo != "":
		return Chart, path, nil
	case path == workspace.Stdin:
		return Manifests, path, nil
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
		return Chart, path, nil
	default:
		return Manifests, path, nil
	}
	if found, err := kustomize.Find(files, path); err != nil || found != "" {
		return Kustomization, path, err
	}
	if kind, _, err := files.Stat(filepath.Join(path, "Chart.yaml")); err != nil || kind != workspace.Missing {
		return Chart, path, err
	}
	return Manifests, path, nil
}

// load returns the objects as the target's own tool gives them.
func (j *job) load(ctx context.Context, e *env.Env) ([]manifest.Draft, error) {
	kind, path, err := j.detect(e.Files)
	switch j.kind = kind; {
	case err != nil:
		return nil, err
	case kind == Chart:
		return j.loadChart(ctx, e, path)
	case len(j.ChartOnly) > 0:
		return nil, fault.Errorf("%s is for a chart, and this target is not one", j.ChartOnly[0]).
			At(j.File, j.Line).WithFix("remove it; a kustomization takes such settings in helmCharts")
	case kind == Kustomization:
		return kustomize.Build(ctx, e, path)
	}
	drafts, err := readPlain(e, path, func(dir, marker string) ([]manifest.Draft, error) {
		name := e.Files.Name(filepath.Join(dir, marker))
		return nil, fault.Errorf("this is a folder of plain manifests, but %s lies beneath it", name).
			At(name, 0).WithFix("add a kustomization.yaml here that lists what belongs, or name that folder as the target; gitops-build init finds them all")
	})
	if !e.Raw {
		helm.NameHooks(drafts)
	}
	return drafts, err
}

func readPlain(e *env.Env, path string, nested func(dir, marker string) ([]manifest.Draft, error)) ([]manifest.Draft, error) {
	drafts, err := manifestdir.Reader{Files: e.Files, Nested: nested}.Read(path)
	for _, draft := range drafts {
		e.Vault.RedactInErrors(draft.Fields)
	}
	return drafts, err
}

// loadTree reads a path as Flux does: each kustomization in it is built, and all
// other manifests are taken as they are.
func loadTree(ctx context.Context, e *env.Env, path string) ([]manifest.Draft, error) {
	return readPlain(e, path, func(dir, _ string) ([]manifest.Draft, error) { return kustomize.Build(ctx, e, dir) })
}
