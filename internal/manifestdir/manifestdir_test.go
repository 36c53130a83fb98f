package manifestdir_test

import (
	"os"
	"path/filepath"
	"testing"

	"gitops-build/internal/disk"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

func configMap(name string) string {
	return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}\n"
}

func namesIn(t *testing.T, dir string) string {
	t.Helper()
	drafts, err := manifestdir.Reader{Files: new(workspace.Workspace).Reader(workspace.Scope{Root: dir})}.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	return fixture.Names(manifest.Finish(drafts))
}

func TestReadTakesManifestsInOrderOfTheirNames(t *testing.T) {
	dir := fixture.WriteFiles(t, map[string]string{"b.yml": configMap("b"), "a/deep.yaml": configMap("a"), "README.md": "Not a manifest."})
	if got, want := namesIn(t, dir), "ConfigMap/a ConfigMap/b"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWriteRemovesOnlyItsOwnFiles(t *testing.T) {
	dir := fixture.WriteFiles(t, map[string]string{"README.md": "Written by a person."})
	for _, objects := range []string{configMap("old") + configMap("kept"), configMap("kept")} {
		if err := manifestdir.Write(dir, manifestdir.Output{Path: dir, IsFolder: true, Set: fixture.Set(t, objects)}); err != nil {
			t.Fatal(err)
		}
	}
	if got := namesIn(t, dir); got != "ConfigMap/kept" || disk.IsMissing(filepath.Join(dir, "README.md")) {
		t.Errorf("the directory holds %s, or has lost its README.md", got)
	}
}

func TestWriteWritesAllOrNothing(t *testing.T) {
	dir := fixture.WriteFiles(t, map[string]string{"first.yaml": "before", "file": ""})
	set := fixture.Set(t, configMap("a"))
	err := manifestdir.Write(dir,
		manifestdir.Output{Path: filepath.Join(dir, "first.yaml"), Set: set},
		manifestdir.Output{Path: filepath.Join(dir, "file", "second.yaml"), Set: set})
	if first, _ := os.ReadFile(filepath.Join(dir, "first.yaml")); err == nil || string(first) != "before" {
		t.Errorf("the error is %v, and the first output holds %q", err, first)
	}
}
