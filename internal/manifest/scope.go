package manifest

import (
	"cmp"
	"maps"
	"slices"
)

// clusterKinds lists, by group, Kubernetes' built-in kinds that have no namespace.
var clusterKinds = map[string][]string{
	"": {"ComponentStatus", "Namespace", "Node", "PersistentVolume"},
	"admissionregistration.k8s.io": {
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	},
	"apiextensions.k8s.io":         {"CustomResourceDefinition"},
	"apiregistration.k8s.io":       {"APIService"},
	"authentication.k8s.io":        {"SelfSubjectReview", "TokenReview"},
	"authorization.k8s.io":         {"SelfSubjectAccessReview", "SelfSubjectRulesReview", "SubjectAccessReview"},
	"certificates.k8s.io":          {"CertificateSigningRequest", "ClusterTrustBundle"},
	"extensions":                   {"PodSecurityPolicy"},
	"flowcontrol.apiserver.k8s.io": {"FlowSchema", "PriorityLevelConfiguration"},
	"internal.apiserver.k8s.io":    {"StorageVersion"},
	"networking.k8s.io":            {"IPAddress", "IngressClass", "ServiceCIDR"},
	"node.k8s.io":                  {"RuntimeClass"},
	"policy":                       {"PodSecurityPolicy"},
	"rbac.authorization.k8s.io":    {"ClusterRole", "ClusterRoleBinding"},
	"resource.k8s.io":              {"DeviceClass", "DeviceTaintRule", "ResourcePoolStatusRequest", "ResourceSlice"},
	"scheduling.k8s.io":            {"PriorityClass"},
	"storage.k8s.io":               {"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"},
	"storagemigration.k8s.io":      {"StorageVersionMigration"},
}

// Scopes knows which kinds have a namespace. The zero value knows Kubernetes'
// built-in kinds.
type Scopes struct {
	cluster map[ID]bool
}

// ScopesOf also knows the kinds that the CRDs among drafts define.
func ScopesOf(drafts ...[]Draft) Scopes {
	s := Scopes{cluster: map[ID]bool{}}
	for _, draft := range slices.Concat(drafts...) {
		if draft.ID().IsCRD() && GetString(draft.Fields, "spec", "scope") == "Cluster" {
			s.cluster[KindDefinedBy(draft.Fields)] = true
		}
	}
	return s
}

// Namespaced reports whether id's kind has a namespace. An unknown kind does.
func (s Scopes) Namespaced(id ID) bool {
	return !slices.Contains(clusterKinds[id.Group], id.Kind) && !s.cluster[ID{Group: id.Group, Kind: id.Kind}]
}

// ClusterKinds returns the cluster-scoped kinds that CRDs define, as IDs with only a group and a kind.
func (s Scopes) ClusterKinds() []ID {
	return slices.SortedFunc(maps.Keys(s.cluster), func(a, b ID) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind)) })
}

// Identity returns id without a stray namespace, which the API server ignores on a cluster-scoped object.
func (s Scopes) Identity(id ID) ID {
	if id.Namespace != "" && !s.Namespaced(id) {
		id.Namespace = ""
	}
	return id
}

// ScopesIn is ScopesOf for objects that are printed. It also knows clusterKinds.
func ScopesIn(clusterKinds []ID, sets ...Set) Scopes {
	var crds []Draft
	for _, set := range sets {
		crds = append(crds, set.Heads()...)
	}
	s := ScopesOf(crds)
	for _, kind := range clusterKinds {
		s.cluster[kind] = true
	}
	return s
}
