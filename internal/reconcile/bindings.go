package reconcile

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"gitops-build/internal/manifest"
)

// Binding is a RoleBinding, or a ClusterRoleBinding if its Key has no namespace.
type Binding struct {
	*Object
	Role rbacv1.RoleRef
}

// BindingsOf returns the bindings that name a ServiceAccount, or may, with those of --with-objects.
func (m *Model) BindingsOf(account manifest.ID) []Binding {
	var found []Binding
	for _, b := range TypedOf[*rbacv1.ClusterRoleBinding](m, rbacv1.GroupName, "ClusterRoleBinding") {
		if names(b.Value.Subjects, "", account) {
			found = append(found, Binding{b.Object, b.Value.RoleRef})
		}
	}
	for _, b := range TypedOf[*rbacv1.RoleBinding](m, rbacv1.GroupName, "RoleBinding") {
		if names(b.Value.Subjects, b.Key.Namespace, account) {
			found = append(found, Binding{b.Object, b.Value.RoleRef})
		}
	}
	return found
}

// names reports whether the subjects of a binding in a namespace include an account.
func names(subjects []rbacv1.Subject, namespace string, account manifest.ID) bool {
	groups := append(serviceaccount.MakeGroupNames(account.Namespace), user.AllAuthenticated)
	return slices.ContainsFunc(subjects, func(s rbacv1.Subject) bool {
		switch {
		case strings.Contains(s.Name+s.Namespace, "${"):
			return true
		case s.Kind == rbacv1.ServiceAccountKind:
			return s.Name == account.Name && cmp.Or(s.Namespace, namespace) == account.Namespace
		case s.Kind == rbacv1.UserKind:
			return s.Name == serviceaccount.MakeUsername(account.Namespace, account.Name)
		}
		return slices.Contains(groups, s.Name)
	})
}
