package fluxinstall

import (
	"cmp"

	"gitops-build/internal/manifest"
)

// Sync returns the source and the root Kustomization that the operator makes, before its patches.
// Both are nil if it makes none, or if they are not known. i may be nil.
func (i *Instance) Sync() (source, root manifest.Map) {
	if i == nil || i.IsPartial {
		return nil, nil
	}
	sync := manifest.GetMap(i.Spec, "sync")
	url := manifest.GetString(sync, "url")
	if url == "" {
		return nil, nil
	}
	kind := manifest.GetString(sync, "kind")
	name := i.SyncName()
	object := func(apiVersion, kind string, spec manifest.Map) manifest.Map {
		// A patch may add to the labels and the annotations, so both must be there.
		return manifest.Map{"apiVersion": apiVersion, "kind": kind, "spec": spec, "metadata": manifest.Map{
			"name": name, "namespace": i.Namespace,
			"labels":      manifest.Map{"app.kubernetes.io/managed-by": "flux-operator"},
			"annotations": manifest.Map{manifest.FluxPrefix + "prune": "Disabled"},
		}}
	}
	spec := manifest.Map{"interval": cmp.Or(manifest.GetString(sync, "interval"), "1m"), "url": url}
	switch ref := manifest.GetString(sync, "ref"); kind {
	case "GitRepository":
		spec["ref"] = manifest.Map{"name": ref}
	case "OCIRepository":
		spec["ref"] = manifest.Map{"tag": ref}
	}
	if secret := manifest.GetString(sync, "pullSecret"); secret != "" {
		spec["secretRef"] = manifest.Map{"name": secret}
	}
	return object("source.toolkit.fluxcd.io/v1", kind, spec),
		object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", manifest.Map{
			"interval": "10m", "prune": true, "path": manifest.GetString(sync, "path"),
			"sourceRef": manifest.Map{"kind": kind, "name": name},
		})
}

// SyncName returns the name of the source and of the root Kustomization.
func (i *Instance) SyncName() string {
	return cmp.Or(manifest.GetString(i.Spec, "sync", "name"), i.Namespace)
}
