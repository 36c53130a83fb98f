package admission

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

const (
	read  = "get list watch"
	write = "create update patch delete deletecollection"
)

// allow returns a rule. Its verbs and resources are separated by spaces. A resource may list its subresources, as
// pods/log,status does for pods, pods/log and pods/status.
func allow(verbs, group, resources string) rbacv1.PolicyRule {
	rule := rbacv1.PolicyRule{Verbs: strings.Fields(verbs), APIGroups: []string{group}}
	for entry := range strings.FieldsSeq(resources) {
		resource, subresources, _ := strings.Cut(entry, "/")
		rule.Resources = append(rule.Resources, resource)
		for subresource := range strings.FieldsFuncSeq(subresources, func(r rune) bool { return r == ',' }) {
			rule.Resources = append(rule.Resources, resource+"/"+subresource)
		}
	}
	return rule
}

// allowOnly is allow for one resource or subresource.
func allowOnly(verbs, group, resource string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: strings.Fields(verbs), APIGroups: []string{group}, Resources: []string{resource}}
}

var (
	viewRules = []rbacv1.PolicyRule{
		allow(read, "", "bindings configmaps endpoints events limitranges namespaces/status pods/log,status "+
			"persistentvolumeclaims/status replicationcontrollers/scale,status resourcequotas/status serviceaccounts "+
			"services/status"),
		allow(read, "apps", "controllerrevisions daemonsets/status deployments/scale,status replicasets/scale,status "+
			"statefulsets/scale,status"),
		allow(read, "autoscaling", "horizontalpodautoscalers/status"),
		allow(read, "batch", "cronjobs/status jobs/status"),
		allow(read, "discovery.k8s.io", "endpointslices"),
		allow(read, "extensions", "daemonsets/status deployments/scale,status ingresses/status networkpolicies "+
			"replicasets/scale,status"),
		allowOnly(read, "extensions", "replicationcontrollers/scale"),
		allow(read, "networking.k8s.io", "ingresses/status networkpolicies"),
		allow(read, "policy", "poddisruptionbudgets/status"),
		allow(read, "resource.k8s.io", "resourceclaims/status resourceclaimtemplates"),
	}
	editRules = slices.Concat(viewRules, []rbacv1.PolicyRule{
		allow(read+" "+write, "", "pods/attach,exec,portforward,proxy secrets services/proxy"),
		allow(write, "", "configmaps events persistentvolumeclaims replicationcontrollers/scale serviceaccounts"),
		allowOnly("impersonate", "", "serviceaccounts"),
		allowOnly("create", "", "pods/eviction"),
		allowOnly("create", "", "serviceaccounts/token"),
		allow(write, "apps", "daemonsets deployments/rollback,scale replicasets/scale statefulsets/scale"),
		allow(write, "autoscaling", "horizontalpodautoscalers"),
		allow(write, "batch", "cronjobs jobs"),
		allow(read+" "+write, "coordination.k8s.io", "leases"),
		allow(write, "extensions", "daemonsets deployments/rollback,scale ingresses networkpolicies replicasets/scale"),
		allowOnly(write, "extensions", "replicationcontrollers/scale"),
		allow(write, "networking.k8s.io", "ingresses networkpolicies"),
		allow(write, "policy", "poddisruptionbudgets"),
		allow(write, "resource.k8s.io", "resourceclaims resourceclaimtemplates"),
	})
	adminRules = slices.Concat(editRules, []rbacv1.PolicyRule{
		allow("create", "authorization.k8s.io", "localsubjectaccessreviews"),
		allow(read+" "+write, rbacv1.GroupName, "rolebindings roles"),
	})
)

// BuiltInRoles holds the rules of the ClusterRoles that every cluster has for its users, before others are aggregated
// into them.
var BuiltInRoles = map[string][]rbacv1.PolicyRule{
	"view": viewRules, "edit": editRules, "admin": adminRules,
	"cluster-admin": {allow("*", "*", "*"), {Verbs: []string{"*"}, NonResourceURLs: []string{"*"}}},
}

// aggregatedInto lists, for each built-in role, the ends of the labels that add a ClusterRole's rules to it.
var aggregatedInto = map[string][]string{
	"view": {"view"}, "edit": {"view", "edit"}, "admin": {"view", "edit", "admin"},
}
