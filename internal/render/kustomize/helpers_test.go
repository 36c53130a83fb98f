package kustomize_test

import (
	"context"
	"path/filepath"
	"testing"

	"gitops-build/internal/manifest"
	"gitops-build/internal/plugin"
	"gitops-build/internal/render/ksops"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// fakeCharts takes a chart's output from the file that has the chart's name.
type fakeCharts struct{}

func (fakeCharts) Render(ctx context.Context, chart kustomization.Chart) (kustomize.Release, error) {
	file, err := chart.In.Files.Read(ctx, chart.In.Dir, chart.Name)
	if err != nil {
		return kustomize.Release{}, err
	}
	trees, err := manifest.ParseTrees(manifest.Split(file.Name, file.Data))
	return kustomize.Release{Objects: trees}, err
}

// fakePlugin stands for every program.
type fakePlugin func(input string) string

func (f fakePlugin) RunPlugin(_ context.Context, call plugin.Call) (string, []byte, error) {
	return "the fake plugin", []byte(f(string(call.Input))), nil
}

// build evaluates the kustomization in root/dir.
func build(t testing.TB, root, dir string, options kustomize.Options) (kustomize.Result, error) {
	t.Helper()
	files := new(workspace.Workspace).Reader(workspace.Scope{Root: root})
	k, err := kustomization.Load(t.Context(), files, filepath.Join(root, dir))
	if err != nil {
		return kustomize.Result{}, err
	}
	options.Charts, options.Secrets = fakeCharts{}, ksops.New(new(secret.Keys).Vault(secret.Decrypt), k)
	return kustomize.Build(t.Context(), k, options)
}

func printed(result kustomize.Result) string { return string(manifest.Finish(result.Drafts).YAML()) }
