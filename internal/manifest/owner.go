package manifest

import (
	"cmp"
	"strings"
)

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

// LabelledOwner returns the Owner that an object's labels name, or "".
func LabelledOwner(fields Map) string {
	labels := GetMap(fields, "metadata", "labels")
	if name := GetString(labels, OwnerNameLabel); name != "" {
		return GetString(labels, OwnerNamespaceLabel) + "/" + name
	}
	if name := GetString(labels, ResourceSetNameLabel); name != "" {
		return resourceSetOwner + GetString(labels, ResourceSetNamespaceLabel) + "/" + name
	}
	return ""
}

// FluxSetting returns a setting of kustomize-controller, such as prune. Flux takes it as an annotation or as a label.
func (d Draft) FluxSetting(name string) string {
	return cmp.Or(d.Annotation(FluxPrefix+name), GetString(d.Fields, "metadata", "labels", FluxPrefix+name))
}

// OperatorGroup is the API group of the Flux Operator, and OperatorPrefix starts its annotations.
const (
	OperatorGroup  = "fluxcd.controlplane.io"
	OperatorPrefix = OperatorGroup + "/"
)

// The labels by which the Flux Operator knows the ResourceSet that has applied an object.
const (
	ResourceSetNameLabel      = "resourceset." + OperatorPrefix + "name"
	ResourceSetNamespaceLabel = "resourceset." + OperatorPrefix + "namespace"
)

// ResourceSetKind is the group and the kind of a ResourceSet.
var ResourceSetKind = ID{Group: OperatorGroup, Kind: "ResourceSet"}

const resourceSetOwner = "ResourceSet/"

// OwnerOf returns the Owner of the objects that a Kustomization or a ResourceSet applies.
func OwnerOf(applier ID) string {
	if applier.GroupKind() == ResourceSetKind {
		return resourceSetOwner + applier.Namespace + "/" + applier.Name
	}
	return applier.Namespace + "/" + applier.Name
}

// ResourceSetOf returns "namespace/name" if an Owner is a ResourceSet.
func ResourceSetOf(owner string) (name string, isResourceSet bool) {
	return strings.CutPrefix(owner, resourceSetOwner)
}

// FluxInstanceKind is the group and the kind of the object from which the Flux Operator installs Flux.
var FluxInstanceKind = ID{Group: OperatorGroup, Kind: "FluxInstance"}
