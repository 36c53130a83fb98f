package discover_test

import (
	"slices"
	"testing"

	"gitops-build/internal/discover"
	"gitops-build/internal/testkit/fixture"
)

func TestInitListsWhatNothingElseUses(t *testing.T) {
	dir := fixture.WriteArchive(t, `
-- base/kustomization.yaml --
namespace: shop
-- overlays/production/kustomization.yaml --
resources: [../../base]
-- charts/web/Chart.yaml --
{apiVersion: v2, name: web, version: 1.0.0}
-- loose/service.yaml --
{apiVersion: v1, kind: Service, metadata: {name: web}}
`)
	leaves, uncovered, err := discover.Init(t.Context(), dir)
	if err != nil || !slices.Equal(leaves, []string{"charts/web", "overlays/production"}) || !slices.Equal(uncovered, []string{"loose"}) {
		t.Errorf("got %v, %v, %v", leaves, uncovered, err)
	}
	_, _, err = discover.Init(t.Context(), dir)
	fixture.WantError(t, err, "gitops-build.yaml")
}
