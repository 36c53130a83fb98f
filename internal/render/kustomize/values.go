package kustomize

import (
	"sigs.k8s.io/kustomize/api/filters/namespace"
	"sigs.k8s.io/kustomize/api/filters/replicacount"
	"sigs.k8s.io/kustomize/api/filters/valueadd"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"gitops-build/internal/render/kustomization"
)

func setReplicas(objects *set, at kustomization.Position, replica types.Replica, specs types.FsSlice) error {
	found := false
	for _, spec := range specs {
		for _, o := range objects.named(replica.Name, func(id resid.ResId) bool { return id.IsSelected(&spec.Gvk) }) {
			found = true
			if err := o.apply(replicacount.Filter{Replica: replica, FieldSpec: spec}, spec); err != nil {
				return errAbout(at, o, err)
			}
		}
	}
	if !found {
		return at.Errorf("replicas names %q, and no workload has that name", replica.Name).
			WithFix("correct the name; a kind other than Deployment, StatefulSet, ReplicaSet or ReplicationController needs an entry in configurations")
	}
	return nil
}

func addValue(objects *set, at kustomization.Position, action kustomization.ValueAdd) error {
	for _, target := range action.Targets {
		selected := objects.all()
		if target.Selector != nil {
			var err error
			if selected, err = objects.selectTargets(*target.Selector); err != nil {
				return at.Errorf("%w", err)
			}
		}
		var filter kio.Filter = valueadd.Filter{Value: action.Value, FieldPath: target.FieldPath, FilePathPosition: target.FilePathPosition}
		if target.FieldPath == types.MetadataNamespacePath {
			filter = namespace.Filter{Namespace: action.Value}
		}
		for _, o := range selected {
			if err := o.apply(filter, types.FieldSpec{Path: target.FieldPath}); err != nil {
				return errAbout(at, o, err)
			}
			objects.reindex(o)
		}
	}
	return nil
}
