package manifest

import "cmp"

// FluxPrefix starts the labels and annotations of kustomize-controller.
const FluxPrefix = "kustomize.toolkit.fluxcd.io/"

// The labels by which Flux knows the Kustomization that has applied an object.
const (
	OwnerNameLabel      = FluxPrefix + "name"
	OwnerNamespaceLabel = FluxPrefix + "namespace"
)

// The labels by which Flux knows the HelmRelease that has installed an object.
const (
	ReleaseNameLabel      = "helm.toolkit.fluxcd.io/name"
	ReleaseNamespaceLabel = "helm.toolkit.fluxcd.io/namespace"
)

// LabelledOwner returns the Kustomization that an object's labels name, as "namespace/name", or "".
func LabelledOwner(fields Map) string {
	labels := GetMap(fields, "metadata", "labels")
	if name := GetString(labels, OwnerNameLabel); name != "" {
		return GetString(labels, OwnerNamespaceLabel) + "/" + name
	}
	return ""
}

// FluxSetting returns a setting of kustomize-controller, such as prune. Flux takes it as an annotation or as a label.
func (d Draft) FluxSetting(name string) string {
	return cmp.Or(d.Annotation(FluxPrefix+name), GetString(d.Fields, "metadata", "labels", FluxPrefix+name))
}
