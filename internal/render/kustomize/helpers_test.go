package kustomize_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"gitops-build/internal/disk"
	"gitops-build/internal/manifest"
	"gitops-build/internal/plugin"
	"gitops-build/internal/render/ksops"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

func writeFiles(t testing.TB, files map[string]string) string {
	t.Helper()
	root := disk.Real(t.TempDir())
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func filesOf(archive string) map[string]string {
	files := map[string]string{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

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
