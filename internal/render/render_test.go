package render_test

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gitops-build/internal/chart"
	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/render"
	"gitops-build/internal/secret"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

const repository = `
-- plain/service.yaml --
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}}
-- overlay/kustomization.yaml --
{resources: [../plain/service.yaml], namePrefix: a-}
-- chart/Chart.yaml --
{apiVersion: v2, name: web, version: 1.0.0}
-- chart/templates/service.yaml --
{apiVersion: v1, kind: Service, metadata: {name: "{{ .Release.Name }}", namespace: shop}}
`

func targetAt(root, path string) config.Target {
	target := config.Target{Name: path, Path: filepath.Join(root, path)}
	target.Root, target.PluginTimeout = root, time.Minute
	return target
}

func newRenderer() render.Renderer {
	return render.Renderer{
		Files: new(workspace.Workspace), Charts: chart.NewSource(chart.Options{}), Keys: new(secret.Keys),
	}
}

func TestRenderDetectsTheKindAndListsWhatItRead(t *testing.T) {
	root := fixture.WriteArchive(t, repository)
	for path, want := range map[string]struct {
		kind           cluster.SourceKind
		object, source string
	}{
		"plain":   {cluster.FromManifests, "Service/shop/web", "plain/service.yaml"},
		"overlay": {cluster.FromKustomization, "Service/shop/a-web", "plain/service.yaml"},
		"chart":   {cluster.FromChart, "Service/shop/web", "chart/templates/service.yaml"},
	} {
		result, err := newRenderer().Render(t.Context(), targetAt(root, path))
		if err != nil {
			t.Fatal(err)
		}
		if result.Origin.Kind != want.kind || fixture.Names(result.Objects) != want.object ||
			!slices.Contains(result.Origin.Files, want.source) {
			t.Errorf("%s: got a %s with %s from %v, want %+v",
				path, result.Origin.Kind, fixture.Names(result.Objects), result.Origin.Files, want)
		}
	}
}

func TestInputsNeedNoRender(t *testing.T) {
	root := fixture.WriteArchive(t, repository)
	inputs := newRenderer().Inputs(t.Context(), targetAt(root, "overlay"))
	_, usesService := inputs.Paths[filepath.Join(root, "plain", "service.yaml")]
	_, usesChart := inputs.Paths[filepath.Join(root, "chart")]
	if !inputs.Complete || !usesService || usesChart {
		t.Errorf("got %+v", inputs)
	}
}
