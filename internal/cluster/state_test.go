package cluster_test

import (
	"fmt"
	"slices"
	"testing"

	"gitops-build/internal/cluster"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
	"gitops-build/internal/testkit/fixture"
)

func TestAPlainTargetHasOneUnit(t *testing.T) {
	state := plainTarget(configMap(t, "a"), configMap(t, "b"))
	if len(state.Units) != 1 || state.Root().Kind != cluster.Target || len(state.Root().Applied) != 2 {
		t.Errorf("got %+v", state.Units)
	}
}

func TestStoredObjectsGetAUnitForEachOwner(t *testing.T) {
	state := cluster.Stored(manifest.Set{
		ownedBy("pre", configMap(t, "a")), ownedBy("flux-system/apps", configMap(t, "b")),
		ownedBy("pre", configMap(t, "c")),
	}, secret.Mask{}, cluster.Settings{})
	var got []string
	for _, unit := range state.Units[1:] {
		got = append(got, fmt.Sprintf("%s %s: %s", unit.Kind, unit.Name, fixture.Names(unit.Applied)))
		if unit.Parent != state.Root() {
			t.Errorf("%s has another parent than the root", unit.Name)
		}
	}
	want := []string{"stage pre: ConfigMap/shop/a ConfigMap/shop/c", "directory flux-system/apps: ConfigMap/shop/b"}
	if state.Root().Kind != cluster.Artifact || !slices.Equal(got, want) {
		t.Errorf("got a %s with %q", state.Root().Kind, got)
	}
}

func TestAsStoredForgetsHowFluxAppliesTheObjects(t *testing.T) {
	state := newCluster()
	unit := addKustomization(state, state.Root(), "apps", cluster.Policy{}, configMap(t, "applied"))
	unit.Built = manifest.Set{ownedBy(unit.Name, configMap(t, "built"))}
	state.Bootstrap.GuessedTop = "fleet"
	state.Gaps = []cluster.Gap{{Kind: cluster.UnknownVariable}, {Kind: cluster.MissingValues}, {Kind: cluster.Blocked}}

	stored := state.AsStored(state.Built(), secret.Trace{})
	if fixture.Names(stored.Objects) != "ConfigMap/shop/built" || len(stored.UnitsOf(cluster.Kustomization)) > 0 {
		t.Errorf("got %s in %+v", fixture.Names(stored.Objects), stored.Units)
	}
	if len(stored.Gaps) != 1 || stored.Gaps[0].Kind != cluster.MissingValues || stored.Bootstrap.GuessedTop != "" {
		t.Errorf("it keeps %+v and %+v", stored.Gaps, stored.Bootstrap)
	}
	if len(state.Gaps) != 3 || len(state.UnitsOf(cluster.Kustomization)) != 2 || state.Objects[0].ID.Name != "applied" {
		t.Error("the State itself has changed")
	}
}
