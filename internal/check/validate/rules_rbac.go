package validate

import (
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
)

func rbacRules() []rule {
	return []rule{
		on(func(a at, r *rbacv1.PolicyRule) {
			a.require(len(r.Verbs) > 0, "verbs")
			if len(r.NonResourceURLs) == 0 {
				a.require(len(r.APIGroups) > 0, "apiGroups")
				a.require(len(r.Resources) > 0, "resources")
				return
			}
			a.refuse(a.id.Kind == "Role", "nonResourceURLs", "can be used only in a ClusterRole")
			a.refuse(len(r.APIGroups)+len(r.Resources)+len(r.ResourceNames) > 0, "nonResourceURLs", "cannot share a rule with resources")
		}),
		on(func(a at, r *rbacv1.AggregationRule) {
			a.require(len(r.ClusterRoleSelectors) > 0, "clusterRoleSelectors")
		}),
		on(func(a at, r *rbacv1.RoleRef) {
			oneOf(a, "apiGroup", r.APIGroup, rbacv1.GroupName)
			a.named("name", r.Name, content.IsPathSegmentName)
			if a.id.Kind == "RoleBinding" {
				requiredOneOf(a, "kind", r.Kind, "Role", "ClusterRole")
			} else {
				requiredOneOf(a, "kind", r.Kind, "ClusterRole")
			}
		}),
		on(func(a at, s *rbacv1.Subject) {
			requiredOneOf(a, "kind", s.Kind, "ServiceAccount", "User", "Group")
			a.require(s.Name != "", "name")
			switch s.Kind {
			case "User", "Group":
				oneOf(a, "apiGroup", s.APIGroup, rbacv1.GroupName)
			case "ServiceAccount":
				a.form("name", s.Name, subdomain)
				a.refuse(s.APIGroup != "", "apiGroup", "must be empty for a ServiceAccount")
				// Flux's targetNamespace also fills this in.
				a.require(s.Namespace != "" || a.id.Kind == "RoleBinding" || a.settings.TargetNamespace != "", "namespace")
			}
		}),
	}
}
