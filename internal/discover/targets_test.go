package discover_test

import (
	"path/filepath"
	"slices"
	"testing"

	"gitops-build/internal/config"
	"gitops-build/internal/discover"
	"gitops-build/internal/testkit/fixture"
)

const fleet = `
-- clusters/production/apps.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {path: apps/shop/release, sourceRef: {kind: GitRepository, name: flux-system}}
-- apps/shop/release/all.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: flux-system}
spec:
  interval: 5m
  chart: {spec: {chart: charts/installed, sourceRef: {kind: GitRepository, name: flux-system}}}
-- apps/shop/sync.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec: {path: apps/shop/release, sourceRef: {kind: GitRepository, name: flux-system}}
-- clusters/shared/settings.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: flux-system}}
-- charts/installed/Chart.yaml --
{apiVersion: v2, name: installed, version: 1.0.0}
-- charts/unused/Chart.yaml --
{apiVersion: v2, name: unused, version: 1.0.0}
`

func TestTargetsHaveNoGlobAndNoChartThatIsInstalled(t *testing.T) {
	dir := fixture.WriteArchive(t, fleet)
	ctx := fixture.Context(t, dir)
	want := []config.StarterEntry{
		{Name: "production", Path: "clusters/production", IsRecursive: true},
		{Name: "unused", Path: "charts/unused"},
	}
	got, err := discover.Targets(ctx, dir, discover.RepositoryAt(ctx, dir))
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAnAppWithItsOwnKustomizationIsNoCluster(t *testing.T) {
	dir := fixture.WriteArchive(t, fleet)
	fixture.WriteIn(t, dir, map[string]string{"live/flux-system/gotk-sync.yaml": ""})
	ctx := fixture.Context(t, dir)
	for path, want := range map[string]bool{
		"clusters/production": true, "live": true, "clusters/shared": false, "apps/shop": false,
	} {
		target := config.Target{Path: filepath.Join(dir, path), Options: config.BuiltIn()}
		target.Root = dir
		if got := discover.IsCluster(ctx, target, discover.RepositoryAt(ctx, dir)); got != want {
			t.Errorf("%s: got %t", path, got)
		}
	}
}
