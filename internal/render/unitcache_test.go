package render

import (
	"path/filepath"
	"testing"

	"gitops-build/internal/render/flux"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

func checkoutWith(t *testing.T, files map[string]string) *workspace.Reader {
	w := &workspace.Workspace{SkipDigests: true}
	return w.Reader(workspace.Scope{Root: fixture.WriteFiles(t, files)})
}

func keyIn(files *workspace.Reader, settings kustomization.FluxSettings) string {
	root := files.Root()
	return unitKey(flux.BuildRequest{Source: root, Dir: filepath.Join(root, "app"), Settings: settings}, root, false)
}

func TestABuildServesEachCheckoutThatHasItsInputs(t *testing.T) {
	var cache UnitCache
	first := checkoutWith(t, map[string]string{"app/all.yaml": "a"})
	record := first.ForkWithDigests()
	if _, err := record.ReadFile(filepath.Join(first.Root(), "app/all.yaml")); err != nil {
		t.Fatal(err)
	}
	build := &flux.Build{}
	cache.put(keyIn(first, kustomization.FluxSettings{}), record, build)

	for name, test := range map[string]struct {
		files    map[string]string
		settings kustomization.FluxSettings
		want     *flux.Build
	}{
		"the same files":       {files: map[string]string{"app/all.yaml": "a", "other.yaml": "b"}, want: build},
		"an input has changed": {files: map[string]string{"app/all.yaml": "b"}},
		"an input is missing":  {files: map[string]string{"app/other.yaml": "a"}},
		"other settings": {
			files: map[string]string{"app/all.yaml": "a"}, settings: kustomization.FluxSettings{NamePrefix: "a-"},
		},
	} {
		files := checkoutWith(t, test.files)
		got, record := cache.get(keyIn(files, test.settings), files, nil)
		if got != test.want {
			t.Errorf("%s: got the build %p, want %p", name, got, test.want)
		}
		if got != nil && len(record.Contents()) != 1 {
			t.Errorf("%s: the record lacks the file", name)
		}
	}
}

func TestANilUnitCacheKeepsNothing(t *testing.T) {
	var cache *UnitCache
	files := checkoutWith(t, nil)
	cache.put("key", files, &flux.Build{})
	if build, _ := cache.get("key", files, nil); build != nil {
		t.Error("it has a build")
	}
}
