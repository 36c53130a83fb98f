package fluxobjects

import (
	"reflect"
	"regexp"
	"slices"

	"sigs.k8s.io/yaml"

	"gitops-build/internal/cluster"
	"gitops-build/internal/manifest"
)

// The Flux Operator owns the root of a cluster that it syncs, and undoes any change to it. So the FluxInstance gets a
// patch that points the root at the artifact. Its sync stays: that would have to name the artifact's address and tag,
// which promote changes, and other objects may still read its source.

// InstanceToApply returns the part of the FluxInstance, or of its HelmRelease, that switches a cluster over.
// It is for a server-side apply.
func (s Switchover) InstanceToApply(root *cluster.Unit) manifest.Object {
	holder := s.Instance.Holder
	version := "/v1"
	if holder.Kind == string(cluster.HelmRelease) {
		version = "/v2"
	}
	fields := manifest.Map{
		"apiVersion": holder.Group + version, "kind": holder.Kind,
		"metadata": manifest.Map{"name": holder.Name, "namespace": holder.Namespace},
	}
	return root.Definition.With(s.withRootPatch(fields, root))
}

// withRootPatch adds the patch to the fields of the FluxInstance's holder.
func (s Switchover) withRootPatch(holder manifest.Map, root *cluster.Unit) manifest.Map {
	path := s.Instance.PatchesPath()
	patches := manifest.GetList(holder, path...)
	if patches == nil {
		// A list here replaces the one that the release takes from valuesFrom, or that the live object has.
		patches = slices.Clip(manifest.GetList(s.Instance.Spec, "kustomize", "patches"))
	}
	manifest.Put(holder, append(patches, s.rootPatch(root)), path...)
	return holder
}

// rootPatch returns a JSON patch that does to the root what redirect does to any other Kustomization.
func (s Switchover) rootPatch(root *cluster.Unit) manifest.Map {
	before := manifest.GetMap(root.Definition.Fields(), "spec")
	after := manifest.GetMap(s.redirect(root.Definition.Fields(), root), "spec")
	var operations []manifest.Map
	for _, name := range manifest.Keys(manifest.Merge(before, after)) {
		switch value, stays := after[name]; {
		case !stays:
			operations = append(operations, manifest.Map{"op": "remove", "path": "/spec/" + name})
		case !reflect.DeepEqual(value, before[name]):
			operations = append(operations, manifest.Map{"op": "add", "path": "/spec/" + name, "value": value})
		}
	}
	text, _ := yaml.Marshal(operations) // They were read from YAML.
	return manifest.Map{
		"target": manifest.Map{"group": root.ID.Group, "kind": root.ID.Kind, "name": regexp.QuoteMeta(root.ID.Name)},
		"patch":  string(text),
	}
}
