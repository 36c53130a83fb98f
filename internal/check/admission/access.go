package admission

import (
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"gitops-build/internal/finding"
	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
)

// tenant is an applier that Flux runs as a ServiceAccount.
type tenant struct {
	Cluster
	applier     *reconcile.Applier
	account     manifest.ID
	permissions permissions
}

// Access returns a finding for each object that the ServiceAccount of its applier may not apply or prune, as far as
// the repository's RBAC goes. The Missing of each is that account.
func (c Cluster) Access() finding.List {
	var findings finding.List
	known := map[manifest.ID]permissions{}
	for _, a := range c.Appliers {
		account := manifest.ID{Kind: "ServiceAccount", Namespace: a.ID.Namespace, Name: a.Account()}
		if account.Name == "" || a.Definition == nil || a.IsSuspended() || strings.Contains(account.String(), "${") {
			continue
		}
		if _, isKnown := known[account]; !isKnown {
			known[account] = c.permissionsNow(account)
		}
		t := tenant{Cluster: c, applier: a, account: account, permissions: known[account]}
		if t.isGovernedHere() {
			findings = slices.Concat(findings, t.applying(), t.pruning())
		}
	}
	return findings
}

// isGovernedHere reports whether the repository has the account or a binding for it, or has had one.
func (t tenant) isGovernedHere() bool {
	return len(t.permissions) > 0 || t.Object(t.account) != nil || t.account.Name == "default" ||
		t.Change != nil && len(permissionsOf(t.Change.Before, t.account)) > 0
}

func (t tenant) applying() finding.List {
	var findings finding.List
	if t.applier.IsRelease() && !t.applier.IsRemote() {
		storage := manifest.ID{Kind: "Secret", Namespace: t.applier.Release().StorageNamespace}
		if missing := t.lackingFor(storage, "list", "create", "update"); len(missing) > 0 {
			findings = append(findings, t.denial(t.applier.Definition, "store its release", storage.Namespace, missing))
		}
	}
	for _, o := range t.applier.Objects {
		if missing := t.lackingFor(o.Key, "create", "patch", "get"); len(missing) > 0 {
			findings = append(findings, t.denial(o, "be applied", o.Key.Namespace, missing))
		} else if missing := t.escalation(o); len(missing) > 0 {
			findings = append(findings, t.denial(o, "grant more than its account has", o.Key.Namespace, missing))
		}
	}
	return findings
}

func (t tenant) pruning() finding.List {
	if t.Change == nil {
		return nil
	}
	var findings finding.List
	for _, d := range t.Change.Deletions {
		if d.After != nil || d.By.ID != t.applier.ID {
			continue
		}
		if missing := t.lackingFor(d.Key, "delete"); len(missing) > 0 {
			findings = append(findings, t.denial(d.Object, "be pruned", d.Key.Namespace, missing).
				WithFix("remove the object first, and the permission in a later change"))
		}
	}
	return findings
}

// lackingFor returns what the account lacks to use some verbs on an object.
func (t tenant) lackingFor(id manifest.ID, verbs ...string) []rbacv1.PolicyRule {
	// Without its CRD, neither the plural nor the scope of a kind is known.
	isKnown := kubeapi.IsBuiltIn(id.Group) || strings.HasSuffix(id.Group, ".fluxcd.io") || len(t.Definitions(id)) > 0
	if !isKnown || strings.Contains(id.String(), "${") || id.Namespace == "" && t.IsNamespaced(id) {
		return nil
	}
	wanted := rbacv1.PolicyRule{Verbs: verbs, APIGroups: []string{id.Group}, Resources: []string{t.ResourceOf(id)}}
	if id.Name != "" {
		wanted.ResourceNames = []string{id.Name}
	}
	namespace := id.Namespace
	// A request for a Namespace counts as one within it, so a RoleBinding there can allow it.
	if id.IsCore("Namespace") {
		namespace = id.Name
	}
	return t.permissions.lacking(namespace, []rbacv1.PolicyRule{wanted}, t.mayHaveUnknownRoles)
}

// mayHaveUnknownRoles reports whether an API group is installed from elsewhere, perhaps with roles for its users.
func (t tenant) mayHaveUnknownRoles(group string) bool {
	isInGroup := func(crd *reconcile.Object) bool { return strings.HasSuffix(crd.ID.Name, "."+group) }
	crds := t.OfKind("apiextensions.k8s.io", "CustomResourceDefinition")
	return group != "*" && !kubeapi.IsBuiltIn(group) && !slices.ContainsFunc(crds, isInGroup)
}

// escalation returns what a role or a binding would grant beyond the account's own permissions.
func (t tenant) escalation(o *reconcile.Object) []rbacv1.PolicyRule {
	if o.Key.Group != rbacv1.GroupName {
		return nil
	}
	namespace := o.Key.Namespace
	var granted []rbacv1.PolicyRule
	role := rbacv1.RoleRef{Kind: o.Key.Kind, Name: o.Key.Name}
	verb := "escalate"
	switch typed := o.Typed().(type) {
	case *rbacv1.Role:
		granted = typed.Rules
	case *rbacv1.ClusterRole:
		granted = typed.Rules
	case *rbacv1.RoleBinding:
		role = typed.RoleRef
	case *rbacv1.ClusterRoleBinding:
		role = typed.RoleRef
	}
	if strings.HasSuffix(o.Key.Kind, "Binding") {
		verb = "bind"
		granted = grantOf(t.Model, role, namespace).rules
	}
	waiver := allow(verb, rbacv1.GroupName, strings.ToLower(role.Kind)+"s")
	waiver.ResourceNames = []string{role.Name}
	held := t.heldBefore(o)
	if len(held.lacking(namespace, []rbacv1.PolicyRule{waiver}, t.mayHaveUnknownRoles)) == 0 {
		return nil
	}
	return held.lacking(namespace, granted, t.mayHaveUnknownRoles)
}

// heldBefore returns the account's permissions, except if an object is what gives it more: an account cannot raise
// its own.
func (t tenant) heldBefore(o *reconcile.Object) permissions {
	if t.Change == nil || !t.Change.IsChanged(o) {
		return t.permissions
	}
	isOthersChange := func(other *reconcile.Object) bool {
		return other.Key.Group == rbacv1.GroupName && other.By != t.applier && t.Change.IsChanged(other)
	}
	if slices.ContainsFunc(t.All, isOthersChange) {
		return t.permissions
	}
	return permissionsOf(t.Change.Before, t.account)
}

func (t tenant) denial(o *reconcile.Object, action, namespace string, missing []rbacv1.PolicyRule) finding.Finding {
	resource := resourceIn(missing[0])
	where := "in the whole cluster"
	if namespace != "" {
		where = "in the namespace " + namespace
	}
	f := refusal(o, finding.AccessDenied, "cannot %s: %s runs as %s, which may not %s %s",
		action, t.applier, t.account, describeRules(missing), where).In(action).
		Because(t.applier.String() + action + resource).
		WithFix("grant that to the account from a Kustomization that may, or move the object there")
	f.Missing = t.account
	return f
}

// resourceIn names what a rule with one verb and one resource is about.
func resourceIn(rule rbacv1.PolicyRule) string {
	parts := slices.Concat(rule.Resources, rule.APIGroups, rule.NonResourceURLs)
	return strings.TrimSuffix(strings.Join(parts, "."), ".")
}

// describeRules lists the verbs of each resource, for the first few resources.
func describeRules(rules []rbacv1.PolicyRule) string {
	const most = 3
	var resources []string
	verbs := map[string][]string{}
	for _, rule := range rules {
		resource := resourceIn(rule)
		if verbs[resource] == nil {
			resources = append(resources, resource)
		}
		if !slices.Contains(verbs[resource], rule.Verbs[0]) {
			verbs[resource] = append(verbs[resource], rule.Verbs[0])
		}
	}
	var parts []string
	for _, resource := range resources[:min(most, len(resources))] {
		parts = append(parts, strings.Join(verbs[resource], ", ")+" "+resource)
	}
	if len(resources) > most {
		parts = append(parts, fmt.Sprintf("use %d more resources", len(resources)-most))
	}
	return strings.Join(parts, " or ")
}
