package fluxobjects_test

import (
	"reflect"
	"testing"

	"gitops-build/internal/cluster"
	"gitops-build/internal/fluxobjects"
	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
)

// unitsOf returns a root that applies one Kustomization, which applies a Secret in the namespace shop.
func unitsOf(t *testing.T, namespace, spec string) (root, child *cluster.Unit) {
	root = &cluster.Unit{Built: fixture.Set(t, "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, "+
		"metadata: {name: apps, namespace: "+namespace+"}, spec: {path: ./old, "+spec+"}}")}
	written := manifest.GetMap(root.Built[0].Fields(), "spec")
	child = &cluster.Unit{
		ID: root.Built[0].ID, Name: namespace + "/apps", Parent: root,
		Built: fixture.Set(t, "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: shop}}"),
		Policy: cluster.Policy{
			TargetNamespace: manifest.GetString(written, "targetNamespace"),
			HasDecryption:   written["decryption"] != nil,
		},
	}
	return root, child
}

func switchover(sealed map[manifest.ID]bool) fluxobjects.Switchover {
	s := fluxobjects.Switchover{Source: "fleet", Folder: func(name string) string { return name }, Sealed: sealed}
	s.FluxNamespace = "flux"
	return s
}

func wantSpec(t *testing.T, object manifest.Object, text string) {
	t.Helper()
	want := fixture.Set(t, "{apiVersion: v1, kind: Any, metadata: {name: a}, spec: {"+text+"}}")[0].Fields()["spec"]
	if got := object.Fields()["spec"]; !reflect.DeepEqual(got, want) {
		t.Errorf("got the spec %v, want %v", got, want)
	}
}

const redirected = "path: ./flux/apps, sourceRef: {kind: OCIRepository, name: fleet}, "

func TestASwitchoverKeepsOnlyWhatFluxStillHasToDo(t *testing.T) {
	const forFlux = "prune: true, postBuild: {}, commonMetadata: {}"
	const ownKey = "decryption: {provider: sops, secretRef: {name: own}}"
	for _, test := range []struct {
		spec, want string
		isSealed   bool
	}{
		{spec: "patches: [{}], images: [{}], components: [a], namePrefix: a-", want: ""},
		{spec: forFlux, want: forFlux},
		{spec: "targetNamespace: shop", want: "targetNamespace: shop"},
		{spec: "targetNamespace: other", want: ""},
		{spec: "", isSealed: true, want: "decryption: {provider: sops, secretRef: {name: sops-age}}"},
		{spec: ownKey, isSealed: true, want: ownKey},
	} {
		root, child := unitsOf(t, "flux", test.spec)
		sealed := map[manifest.ID]bool{child.Built[0].ID: test.isSealed}
		published := switchover(sealed).Apply([]*cluster.Unit{root, child})
		wantSpec(t, published[0], redirected+test.want)
		if len(published) != 2 || manifest.GetString(root.Built[0].Fields(), "spec", "path") != "./old" {
			t.Errorf("%s: it publishes %s, or has changed the unit", test.spec, fixture.Names(published))
		}
	}
}

func TestAKustomizationOfATenantNamesTheSourcesNamespace(t *testing.T) {
	root, child := unitsOf(t, "team", "")
	wantSpec(t, switchover(nil).Apply([]*cluster.Unit{root, child})[0],
		"path: ./team/apps, sourceRef: {kind: OCIRepository, name: fleet, namespace: flux}")
}

func TestAKustomizationThatIsNotFollowedStaysAsItIs(t *testing.T) {
	root, _ := unitsOf(t, "flux", "patches: [{}]")
	wantSpec(t, switchover(nil).Apply([]*cluster.Unit{root})[0], "path: ./old, patches: [{}]")
}

func TestTheRootToApplyEmptiesTheListsThatItHasLost(t *testing.T) {
	_, child := unitsOf(t, "flux", "patches: [{}], namePrefix: a-")
	wantSpec(t, switchover(nil).RootToApply(child), redirected+"patches: []")
}
