package kustomization_test

import (
	"path/filepath"
	"slices"
	"testing"

	"gitops-build/internal/config"
	"gitops-build/internal/finding"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

func loadAsFlux(
	t *testing.T, archive string, settings kustomization.FluxSettings,
) (*kustomization.Kustomization, error) {
	root := fixture.WriteArchive(t, archive)
	files := new(workspace.Workspace).Reader(workspace.Scope{Root: root})
	return kustomization.LoadAsFlux(t.Context(), files, filepath.Join(root, "app"), settings)
}

func TestFluxListsTheFilesOfADirectoryThatHasNoKustomization(t *testing.T) {
	k, err := loadAsFlux(t, `
-- app/a.yaml --
-- app/deep/b.yml --
-- app/c.json --
-- app/gitops-build.yaml --
-- app/nested/kustomization.yaml --
resources: []
-- app/nested/unlisted.yaml --
`, kustomization.FluxSettings{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, entry := range k.Resources {
		got = append(got, entry.Reference)
	}
	if want := []string{"./a.yaml", "./deep/b.yml", "./nested"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if len(k.Findings) != 1 || k.Findings[0].Code != finding.FluxUnbuildable {
		t.Errorf("the config file gives the findings %+v", k.Findings)
	}
}

func TestTheComponentsOfAFluxKustomization(t *testing.T) {
	const archive = "-- app/a.yaml --\n-- extra/kustomization.yaml --\n{kind: Component, namePrefix: a-}\n"
	settings := kustomization.FluxSettings{Components: []string{"../extra", "../missing"}}
	_, err := loadAsFlux(t, archive, settings)
	fixture.WantError(t, err, "missing does not exist")
	settings.IgnoreMissingComponents = true
	if k, err := loadAsFlux(t, archive, settings); err != nil || len(k.Components) != 1 {
		t.Errorf("a component that may be missing gives %v", err)
	}
	settings.Components = []string{"/extra"}
	_, err = loadAsFlux(t, archive, settings)
	fixture.WantError(t, err, "is not a relative path, which Flux refuses")
}

func TestAnImageIsAmbiguousOnlyIfVersionsOfFluxDisagree(t *testing.T) {
	const archive = "-- app/kustomization.yaml --\nimages: [{name: web, newName: mirror/web}]\n"
	for image, isAmbiguous := range map[config.Image]bool{
		{Name: "web", NewTag: "v2"}:                       true,
		{Name: "web", NewName: "other/web", NewTag: "v2"}: false,
		{Name: "api", NewTag: "v2"}:                       false,
	} {
		settings := kustomization.FluxSettings{Patches: config.Patches{Images: []config.Image{image}}}
		k, err := loadAsFlux(t, archive, settings)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(k.Findings) > 0 && k.Findings[0].Code == finding.ImageAmbiguous; got != isAmbiguous {
			t.Errorf("%+v gives %+v", image, k.Findings)
		}
	}
}

func TestBeyondFluxFindsAChartInABase(t *testing.T) {
	for base, want := range map[string]int{"helmCharts: [{name: web}]": 1, "namePrefix: a-": 0} {
		archive := "-- app/kustomization.yaml --\nresources: [../base]\n-- base/kustomization.yaml --\n" + base
		k, err := loadAsFlux(t, archive, kustomization.FluxSettings{})
		if err != nil {
			t.Fatal(err)
		}
		if steps := k.BeyondFlux(); len(steps) != want || want > 0 && steps[0].At.File != "base/kustomization.yaml" {
			t.Errorf("%s gives %+v", base, steps)
		}
	}
}
