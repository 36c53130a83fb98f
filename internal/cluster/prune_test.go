package cluster_test

import (
	"testing"

	"gitops-build/internal/cluster"
)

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
