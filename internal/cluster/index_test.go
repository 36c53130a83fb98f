package cluster_test

import (
	"testing"

	"gitops-build/internal/cluster"
	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
)

func TestFindGivesOwnObjectsBeforeThoseOutside(t *testing.T) {
	state := newCluster()
	addKustomization(state, state.Root(), "a", cluster.Policy{}, configMap(t, "shared"), configMap(t, "own"))
	addKustomization(state, state.Root(), "b", cluster.Policy{}, configMap(t, "shared"))
	x := cluster.NewIndex(state.WithOutside(manifest.Set{configMap(t, "shared"), configMap(t, "live")}))

	shared := x.Find(configMapID("shared"))
	if len(shared) != 3 || shared[0].Owner != "flux-system/a" || shared[1].Owner != "flux-system/b" {
		t.Errorf("got %+v", shared)
	}
	if !x.IsOutside(configMapID("live")) || x.IsOutside(configMapID("own")) {
		t.Error("only the objects of --with-objects are outside")
	}
	if len(state.Outside) > 0 {
		t.Error("WithOutside has changed the State")
	}
}

func TestFindTellsNamespacesAndGroupsApart(t *testing.T) {
	x := cluster.NewIndex(plainTarget(fixture.Set(t, `
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}}
---
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: blog}}
---
{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: web, namespace: shop}}`)...))
	id := manifest.ID{Kind: "Service", Namespace: "blog", Name: "web"}
	if found := x.Find(id); len(found) != 1 || found[0].ID != id {
		t.Errorf("Find gives %s", fixture.Names(found))
	}
	if named := x.Named("Service", "web"); len(named) != 3 || named[0].ID.Namespace != "shop" {
		t.Errorf("after Find, Named gives %s", fixture.Names(named))
	}
}

func TestAUnitOfAnotherClusterIsNotFound(t *testing.T) {
	state := newCluster()
	local := addKustomization(state, state.Root(), "apps", cluster.Policy{}, configMap(t, "settings"))
	remote := addKustomization(state, state.Root(), "edge", cluster.Policy{IsRemote: true})
	addKustomization(state, remote, "apps", cluster.Policy{})
	addKustomization(state, remote, "only-there", cluster.Policy{})
	x := cluster.NewIndex(state)

	if x.Unit(kustomizationID("apps")) != local || x.Owner(state.Objects[0]) != local {
		t.Error("the Kustomization of the other cluster hides the one of this cluster")
	}
	if x.Unit(kustomizationID("only-there")) != nil {
		t.Error("a Kustomization of the other cluster is found")
	}
	if x.Unit(kustomizationID("edge")) != remote {
		t.Error("the Kustomization that applies to the other cluster is not found")
	}
}

func TestTheRootOwnsAnObjectThatNamesNoOwner(t *testing.T) {
	x := cluster.NewIndex(plainTarget(configMap(t, "settings")))
	if x.Owner(x.Objects[0]) != x.Root() {
		t.Error("it has another owner")
	}
}

func TestOnlyAClusterHasObjectsThatHelmInstalls(t *testing.T) {
	installed := configMap(t, "installed", installedBy("web"))
	state := newCluster()
	addKustomization(state, state.Root(), "apps", cluster.Policy{}, installed, configMap(t, "applied"))
	x := cluster.NewIndex(state)
	if !x.IsInstalledByHelm(state.Objects[0]) || x.IsInstalledByHelm(state.Objects[1]) {
		t.Error("in a cluster, the labels decide")
	}
	if cluster.NewIndex(plainTarget(installed)).IsInstalledByHelm(installed) {
		t.Error("the objects of a plain target are applied by its Kustomization")
	}
}

func TestAClusterIsWholeUnlessAUnitIsNotFollowed(t *testing.T) {
	for kind, want := range map[cluster.GapKind]bool{
		cluster.UnavailableSource: false, cluster.Blocked: false,
		cluster.UnknownVariable: true, cluster.MissingValues: true,
	} {
		state := newCluster()
		unit := addKustomization(state, state.Root(), "apps", cluster.Policy{})
		state.Gaps = []cluster.Gap{{Kind: kind, Unit: unit}}
		x := cluster.NewIndex(state)
		if _, isNotFollowed := x.NotFollowed(unit); x.IsWhole() != want || isNotFollowed == want {
			t.Errorf("%s: IsWhole is %v, and NotFollowed %v", kind, x.IsWhole(), isNotFollowed)
		}
		if _, isNotFollowed := x.NotFollowed(state.Root()); isNotFollowed {
			t.Errorf("%s: the gap of one unit counts for another", kind)
		}
	}
	if cluster.NewIndex(plainTarget()).IsWhole() {
		t.Error("a plain target counts as a whole cluster")
	}
}
