package admission

import (
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/auth/rbac/validation"
	"k8s.io/utils/ptr"

	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
)

// grant is what one binding gives to an account.
type grant struct {
	// namespace is "" for a ClusterRoleBinding.
	namespace string
	rules     []rbacv1.PolicyRule
	// isUnknown is true if the role is not known. isAggregated is true if any ClusterRole may add to it.
	isUnknown, isAggregated bool
	role                    manifest.ID
}

// permissions is all that the known bindings give to an account.
type permissions []grant

// permissionsOf reads the roles and bindings of a Model.
func permissionsOf(m *reconcile.Model, account manifest.ID) permissions {
	var all permissions
	for _, binding := range m.BindingsOf(account) {
		all = append(all, grantOf(m, binding.Role, binding.Key.Namespace))
	}
	return all
}

// permissionsNow is permissionsOf the Cluster, in which a role grants nothing if the base shows that it is missing.
func (c Cluster) permissionsNow(account manifest.ID) permissions {
	all := permissionsOf(c.Model, account)
	if c.Change == nil {
		return all
	}
	earlier := permissionsOf(c.Change.Before, account)
	for i, g := range all {
		if !g.isUnknown || c.Object(g.role) != nil {
			continue
		}
		wasUsed := slices.ContainsFunc(earlier, func(old grant) bool { return old.role == g.role })
		// The roles of Kubernetes and of platforms have a prefix such as system: or eks:.
		isNew := !wasUsed && !strings.ContainsAny(g.role.Name, ":$") && c.IsAllKnown() && len(earlier) > 0
		all[i].isUnknown = c.Change.Deleted(g.role) == nil && !isNew
	}
	return all
}

func grantOf(m *reconcile.Model, role rbacv1.RoleRef, namespace string) grant {
	if role.Kind == "ClusterRole" {
		g := clusterRoleGrant(m, role.Name, nil)
		g.namespace = namespace
		g.role = manifest.ID{Group: rbacv1.GroupName, Kind: role.Kind, Name: role.Name}
		return g
	}
	for _, r := range reconcile.TypedOf[*rbacv1.Role](m, rbacv1.GroupName, "Role") {
		if r.Key.Namespace == namespace && r.Key.Name == role.Name {
			return grant{namespace: namespace, rules: r.Value.Rules}
		}
	}
	id := manifest.ID{Group: rbacv1.GroupName, Kind: role.Kind, Namespace: namespace, Name: role.Name}
	return grant{namespace: namespace, isUnknown: true, role: id}
}

// clusterRoleGrant follows aggregation. seen holds the roles that have led to this one.
func clusterRoleGrant(m *reconcile.Model, name string, seen []string) grant {
	roles := reconcile.TypedOf[*rbacv1.ClusterRole](m, rbacv1.GroupName, "ClusterRole")
	rules, isKnown := BuiltInRoles[name]
	var selectors []metav1.LabelSelector
	for _, level := range aggregatedInto[name] {
		label := map[string]string{"rbac.authorization.k8s.io/aggregate-to-" + level: "true"}
		selectors = append(selectors, metav1.LabelSelector{MatchLabels: label})
	}
	for _, role := range roles {
		if role.Key.Name == name {
			own := ptr.Deref(role.Value.AggregationRule, rbacv1.AggregationRule{}).ClusterRoleSelectors
			// With the labels of Kubernetes, it also takes in built-in roles.
			isKnown = !strings.Contains(fmt.Sprint(own), rbacv1.GroupName)
			rules = slices.Concat(rules, role.Value.Rules)
			selectors = append(selectors, own...)
		}
	}
	seen = append(slices.Clip(seen), name)
	for _, role := range roles {
		isSelected := func(selector metav1.LabelSelector) bool { return selects(&selector, role.Value.Labels) }
		if !slices.Contains(seen, role.Key.Name) && slices.ContainsFunc(selectors, isSelected) {
			rules = slices.Concat(rules, clusterRoleGrant(m, role.Key.Name, seen).rules)
		}
	}
	return grant{rules: rules, isUnknown: !isKnown, isAggregated: len(selectors) > 0}
}

// lacking returns the parts of some rules that the account is known not to have in a namespace, or in the whole
// cluster for "". isOpen tells the API groups to which a ClusterRole that is not known may give access.
func (p permissions) lacking(
	namespace string, wanted []rbacv1.PolicyRule, isOpen func(string) bool,
) []rbacv1.PolicyRule {
	var held []rbacv1.PolicyRule
	isAggregated := false
	for _, g := range p {
		switch {
		case g.namespace != "" && g.namespace != namespace:
		case g.isUnknown:
			return nil
		default:
			held = append(held, g.rules...)
			isAggregated = isAggregated || g.isAggregated
		}
	}
	_, missing := validation.Covers(held, wanted)
	return slices.DeleteFunc(missing, func(rule rbacv1.PolicyRule) bool {
		return isAggregated && slices.ContainsFunc(rule.APIGroups, isOpen)
	})
}
