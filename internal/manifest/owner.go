package manifest

// The labels by which Flux knows the Kustomization that has applied an object.
const (
	OwnerNameLabel      = "kustomize.toolkit.fluxcd.io/name"
	OwnerNamespaceLabel = "kustomize.toolkit.fluxcd.io/namespace"
)

// LabelledOwner returns the Kustomization that an object's labels name, as "namespace/name", or "".
func LabelledOwner(fields Map) string {
	labels := GetMap(fields, "metadata", "labels")
	if name := GetString(labels, OwnerNameLabel); name != "" {
		return GetString(labels, OwnerNamespaceLabel) + "/" + name
	}
	return ""
}

// Placeholder is a field that holds a Flux variable whose value is not known.
type Placeholder struct {
	ID       ID
	Path     Path
	Variable string
	// Reason says why the value is not known.
	Reason string
}
