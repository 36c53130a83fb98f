package manifest

import "strings"

// ID is what makes two objects the same object to a cluster. The API version
// is not part of it.
type ID struct {
	Group     string
	Kind      string
	Namespace string
	Name      string
}

// IDOf returns the identity of an object's fields. An object that has only a
// generateName is known by that.
func IDOf(fields Map) ID {
	id := ID{
		Kind:      GetString(fields, "kind"),
		Namespace: GetString(fields, "metadata", "namespace"),
		Name:      GetString(fields, "metadata", "name"),
	}
	if group, _, ok := strings.Cut(GetString(fields, "apiVersion"), "/"); ok {
		id.Group = group
	}
	if id.Name == "" {
		id.Name = GetString(fields, "metadata", "generateName")
	}
	return id
}

// String gives Kind/name, or Kind/namespace/name.
func (id ID) String() string {
	if id.Namespace == "" {
		return id.Kind + "/" + id.Name
	}
	return id.Kind + "/" + id.Namespace + "/" + id.Name
}

// IsCore reports whether id is of this kind in Kubernetes' core group.
func (id ID) IsCore(kind string) bool { return id.Group == "" && id.Kind == kind }

// IsCRD reports whether id is a CustomResourceDefinition.
func (id ID) IsCRD() bool {
	return id.Group == "apiextensions.k8s.io" && id.Kind == "CustomResourceDefinition"
}

// GroupKind returns id without its namespace and name.
func (id ID) GroupKind() ID { return ID{Group: id.Group, Kind: id.Kind} }

// KindDefinedBy returns the group and kind that a CRD defines.
func KindDefinedBy(crd Map) ID {
	return ID{Group: GetString(crd, "spec", "group"), Kind: GetString(crd, "spec", "names", "kind")}
}
