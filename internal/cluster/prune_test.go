package cluster_test

import (
	"testing"

	"gitops-build/internal/cluster"
)

func TestOutlives(t *testing.T) {
	prunes := cluster.Policy{Prunes: true}
	keeps := cluster.Policy{Orphans: true}
	for name, test := range map[string]struct {
		metadata []string
		before   cluster.Policy
		// after is nil if the Kustomization is removed.
		after *cluster.Policy
		want  bool
	}{
		"its Kustomization prunes":              {before: prunes, after: &prunes},
		"its Kustomization does not prune":      {before: keeps, after: &keeps, want: true},
		"the change turns pruning on":           {before: keeps, after: &prunes},
		"the change turns pruning off":          {before: prunes, after: &keeps, want: true},
		"its Kustomization is removed":          {before: prunes},
		"a Kustomization that orphans is gone":  {before: cluster.Policy{Prunes: true, Orphans: true}, want: true},
		"it forbids pruning":                    {metadata: []string{pruneDisabled}, before: prunes, want: true},
		"Helm removes it, whatever Flux prunes": {metadata: []string{installedBy("web")}, before: keeps, after: &keeps},
		"Helm does not read the annotation": {
			metadata: []string{installedBy("web"), pruneDisabled}, before: prunes,
		},
	} {
		before := newCluster()
		addKustomization(before, before.Root(), "apps", test.before, configMap(t, "settings", test.metadata...))
		after := newCluster()
		if test.after != nil {
			addKustomization(after, after.Root(), "apps", *test.after)
		}
		outlives := cluster.Outlives(cluster.NewIndex(before), cluster.NewIndex(after))
		if got := outlives(before.Objects[0]); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestARemovedKustomizationStaysIfItsParentDoesNotPrune(t *testing.T) {
	before := newCluster()
	tenants := addKustomization(before, before.Root(), "tenants", cluster.Policy{})
	team := addKustomization(before, tenants, "team", cluster.Policy{Prunes: true})
	addKustomization(before, team, "apps", cluster.Policy{Prunes: true}, configMap(t, "settings"))
	for _, parentPrunes := range []bool{true, false} {
		after := newCluster()
		addKustomization(after, after.Root(), "tenants", cluster.Policy{Prunes: parentPrunes})
		outlives := cluster.Outlives(cluster.NewIndex(before), cluster.NewIndex(after))
		if outlives(before.Objects[0]) == parentPrunes {
			t.Errorf("the object stays, or is deleted, wrongly when prune is %v", parentPrunes)
		}
	}
}

func TestIsPruneDisabledReadsOnlyTheObjectsOwnMetadata(t *testing.T) {
	for metadata, want := range map[string]bool{
		pruneDisabled: true,
		"labels: {kustomize.toolkit.fluxcd.io/prune: Disabled}":              true,
		"annotations: {kustomize.toolkit.fluxcd.io/prune: enabled}":          false,
		"annotations: {note: 'kustomize.toolkit.fluxcd.io/prune: disabled'}": false,
	} {
		if got := cluster.IsPruneDisabled(configMap(t, "a", metadata)); got != want {
			t.Errorf("%s: got %v", metadata, got)
		}
	}
}
