package check

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"gitops-build/internal/check/admission"
	"gitops-build/internal/finding"
	"gitops-build/internal/reconcile"
)

func init() { register("access", Admission, deniedAccess, finding.AccessDenied) }

// deniedAccess reports what a tenant's ServiceAccount may not do. Any binding may be made outside the repository, so
// it takes a base to show that the account has no others.
func deniedAccess(p *Pass) error {
	findings := admission.Cluster{Model: p.liveModel(), Change: p.change()}.Access()
	var atBase finding.List
	if len(findings) > 0 && p.hasBase() {
		atBase = admission.Cluster{Model: p.baseModel()}.Access()
	}
	for i, f := range findings {
		account := f.Missing
		hasOtherBindings := slices.ContainsFunc(atBase, func(old finding.Finding) bool {
			return old.Missing == account
		})
		findings[i].IsUncertain = !p.hasBase() || hasOtherBindings || !p.model().IsCluster() || mayGetBindings(p, f)
	}
	p.reportBeside(atBase, findings)
	return nil
}

// mayGetBindings reports whether a part of the cluster that is not known here has had, or may have, a binding for the
// account of a finding.
func mayGetBindings(p *Pass, f finding.Finding) bool {
	c := p.change()
	isLost := func(o *reconcile.Object) bool { return o.Key.Group == rbacv1.GroupName && c.MayStillHave(o) }
	return c.After.MayHaveMoreIn(f.Missing.Namespace) || slices.ContainsFunc(c.Before.All, isLost)
}
