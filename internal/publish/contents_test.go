package publish_test

import (
	"path/filepath"
	"slices"
	"testing"

	"gitops-build/internal/chart"
	"gitops-build/internal/manifest"
	"gitops-build/internal/publish"
	"gitops-build/internal/render"
	"gitops-build/internal/sealing"
	"gitops-build/internal/secret"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

const fleet = `
-- apps/settings.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {color: "${color}"}}
-- cluster/all.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps
  postBuild: {substitute: {color: blue}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: vendor, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: vendor}
  path: ./deploy
`

func contentsOf(t *testing.T, archive string) (publish.Contents, error) {
	target := publishedTo("oci://registry.example.com/shop", "", "")
	target.Root = fixture.WriteArchive(t, archive)
	target.Path = filepath.Join(target.Root, "cluster")
	target.Recursive = true
	target.FluxNamespace = "flux-system"
	renderer := render.Renderer{
		Files: new(workspace.Workspace), Charts: chart.NewSource(chart.Options{}), Keys: new(secret.Keys),
	}
	state, err := renderer.Render(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	return publish.ContentsOf(sealing.Keyring{}, target, state)
}

func TestAClustersArtifactPointsAtItselfAndKeepsItsVariables(t *testing.T) {
	contents, err := contentsOf(t, fleet)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"flux-system/flux-system", "flux-system/apps"}
	if got := contents.Layout.Kustomizations; !slices.Equal(got, want) {
		t.Errorf("it has directories for %v", got)
	}
	fields := map[string]manifest.Map{}
	for _, object := range contents.State.Objects {
		fields[object.ID.Name] = object.Fields()
	}
	for _, test := range []struct {
		object string
		path   []string
		want   string
	}{
		{"settings", []string{"data", "color"}, "${color}"},
		{"apps", []string{"spec", "sourceRef", "kind"}, "OCIRepository"},
		{"apps", []string{"spec", "sourceRef", "name"}, "shop"},
		{"vendor", []string{"spec", "sourceRef", "name"}, "vendor"},
		{"vendor", []string{"spec", "path"}, "./deploy"},
	} {
		if got := manifest.GetString(fields[test.object], test.path...); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestAClusterMayNotHaveASourceOfItsArtifactsName(t *testing.T) {
	_, err := contentsOf(t, fleet+`---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: shop, namespace: flux-system}}
`)
	fixture.WantError(t, err, "the cluster has its own OCIRepository/flux-system/shop")
}
