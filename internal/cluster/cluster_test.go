package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"gitops-build/internal/cluster"
	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
)

// This file holds what builds the States of the tests.

func kustomizationID(name string) manifest.ID {
	return manifest.ID{
		Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization", Namespace: "flux-system", Name: name,
	}
}

func releaseID(name string) manifest.ID {
	return manifest.ID{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease", Namespace: "shop", Name: name}
}

func configMapID(name string) manifest.ID {
	return manifest.ID{Kind: "ConfigMap", Namespace: "shop", Name: name}
}

// configMap returns an object in the namespace shop. metadata holds more of its fields.
func configMap(t *testing.T, name string, metadata ...string) manifest.Object {
	fields := strings.Join(append([]string{"name: " + name, "namespace: shop"}, metadata...), ", ")
	return fixture.Set(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {%s}}", fields))[0]
}

const pruneDisabled = "annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"

func installedBy(release string) string {
	return "labels: {helm.toolkit.fluxcd.io/name: " + release + ", helm.toolkit.fluxcd.io/namespace: shop}"
}

func ownedBy(owner string, object manifest.Object) manifest.Object {
	object.Owner = owner
	return object
}

// newCluster returns a State that has only a root Kustomization.
func newCluster() *cluster.State {
	state := &cluster.State{}
	addKustomization(state, nil, "flux-system", cluster.Policy{Prunes: true})
	return state
}

func addKustomization(
	state *cluster.State, parent *cluster.Unit, name string, policy cluster.Policy, objects ...manifest.Object,
) *cluster.Unit {
	unit := &cluster.Unit{
		Kind: cluster.Kustomization, Name: "flux-system/" + name, ID: kustomizationID(name),
		Parent: parent, Policy: policy,
	}
	for _, object := range objects {
		unit.Applied = append(unit.Applied, ownedBy(unit.Name, object))
	}
	state.Units = append(state.Units, unit)
	state.Objects = append(state.Objects, unit.Applied...)
	return unit
}

func plainTarget(objects ...manifest.Object) *cluster.State {
	return &cluster.State{Units: cluster.UnitsByOwner(cluster.Target, objects), Objects: objects}
}
