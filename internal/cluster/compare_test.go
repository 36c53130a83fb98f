package cluster_test

import (
	"slices"
	"testing"

	"gitops-build/internal/cluster"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
	"gitops-build/internal/verify"
)

func namesOf(fields []verify.SkippedField) []string {
	var names []string
	for _, field := range fields {
		names = append(names, field.ID.Name)
	}
	return names
}

func TestAGapExcusesOnlyTheObjectsOfItsUnit(t *testing.T) {
	before := newCluster()
	vendor := addKustomization(before, before.Root(), "vendor", cluster.Policy{}, configMap(t, "a"),
		configMap(t, "moved"))
	addKustomization(before, vendor, "nested", cluster.Policy{}, configMap(t, "b"))
	addKustomization(before, before.Root(), "apps", cluster.Policy{}, configMap(t, "removed"))
	addKustomization(before, before.Root(), "deleted", cluster.Policy{}, configMap(t, "deleted"))

	after := newCluster()
	unknown := addKustomization(after, after.Root(), "vendor", cluster.Policy{})
	addKustomization(after, after.Root(), "apps", cluster.Policy{}, configMap(t, "moved"))
	after.Gaps = []cluster.Gap{{Kind: cluster.UnavailableSource, Unit: unknown}}

	got := namesOf(cluster.LostToGaps(cluster.NewIndex(before), cluster.NewIndex(after)))
	if want := []string{"a", "b"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestIDsLostToGapsHoldsWhatAnUnfollowedUnitHad(t *testing.T) {
	lost := configMap(t, "lost")
	before := newCluster()
	addKustomization(before, before.Root(), "vendor", cluster.Policy{}, lost)
	addKustomization(before, before.Root(), "deleted", cluster.Policy{}, configMap(t, "deleted"))

	after := newCluster()
	unknown := addKustomization(after, after.Root(), "vendor", cluster.Policy{})
	after.Gaps = []cluster.Gap{{Kind: cluster.UnavailableSource, Unit: unknown}}

	got := cluster.IDsLostToGaps(cluster.NewIndex(before), cluster.NewIndex(after))
	if len(got) != 1 || !got[lost.ID] {
		t.Errorf("got %v, want only %s", got, lost.ID)
	}
}

func TestMissingValuesExcuseOnlyTheObjectsOfTheirRelease(t *testing.T) {
	kept := configMap(t, "kept", installedBy("web"))
	earlier := manifest.Set{
		kept, configMap(t, "lost", installedBy("web")), configMap(t, "other", installedBy("db")), configMap(t, "plain"),
	}
	state := plainTarget(kept)
	state.Gaps = []cluster.Gap{{Kind: cluster.MissingValues, Object: releaseID("web")}}
	if got := namesOf(state.LostToMissingValues(earlier)); !slices.Equal(got, []string{"lost"}) {
		t.Errorf("got %v", got)
	}
}

func TestCompareOptionsKeepWhatWasGiven(t *testing.T) {
	widget := manifest.ID{Group: "example.com", Kind: "Widget"}
	gadget := manifest.ID{Group: "example.com", Kind: "Gadget"}
	state := plainTarget()
	state.Kinds.ClusterScoped = []manifest.ID{widget}
	state.Unstable = []verify.SkippedField{{ID: configMapID("unstable")}}
	state.Unchecked = []verify.SkippedField{{ID: configMapID("own")}}

	got := state.CompareOptions(verify.Options{
		Loose: true, ClusterKinds: []manifest.ID{gadget}, Unchecked: []verify.SkippedField{{ID: configMapID("given")}},
	}, secret.Mask{})
	if !got.Loose || !slices.Equal(got.ClusterKinds, []manifest.ID{gadget, widget}) {
		t.Errorf("got %+v", got)
	}
	if !slices.Equal(namesOf(got.Unstable), []string{"unstable"}) {
		t.Errorf("the unstable fields are %v", got.Unstable)
	}
	if !slices.Equal(namesOf(got.Unchecked), []string{"own", "given"}) {
		t.Errorf("the unchecked fields are %v", got.Unchecked)
	}
}

func TestAKustomizationThatMovesToAnotherClusterLeavesItsObjectsUnknown(t *testing.T) {
	before := newCluster()
	apps := addKustomization(before, before.Root(), "apps", cluster.Policy{})
	addKustomization(before, apps, "db", cluster.Policy{}, configMap(t, "data"))

	after := newCluster()
	remote := addKustomization(after, after.Root(), "apps", cluster.Policy{IsRemote: true})
	moved := addKustomization(after, remote, "db", cluster.Policy{})
	after.Gaps = []cluster.Gap{{Kind: cluster.UnavailableSource, Unit: moved}}
	got := namesOf(cluster.LostToGaps(cluster.NewIndex(before), cluster.NewIndex(after)))
	if !slices.Equal(got, []string{"data"}) {
		t.Errorf("got %v", got)
	}

	addKustomization(after, after.Root(), "db", cluster.Policy{})
	if got := cluster.LostToGaps(cluster.NewIndex(before), cluster.NewIndex(after)); len(got) > 0 {
		t.Errorf("the gap excuses %v, which this cluster's own Kustomization has lost", namesOf(got))
	}
}
