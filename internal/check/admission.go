package check

import (
	"slices"

	"gitops-build/internal/check/admission"
	"gitops-build/internal/check/validate"
	"gitops-build/internal/finding"
)

func init() {
	register("admission", Admission, refusedByAdmission,
		finding.PodRefused, finding.QuotaExceeded, finding.PolicyDenied, finding.PolicyUnchecked,
		finding.InvalidObject)
}

// refusedByAdmission judges all objects by the rules that the repository defines, since either may have changed.
func refusedByAdmission(p *Pass) error {
	after := admission.Cluster{Model: p.liveModel(), Change: p.change()}
	after.Schemas = validate.New(validate.ClusterOf(p.After, p.Repository.CRDs), p.Repository.Schemas)
	findings, err := admit(p, after)
	if err != nil || len(findings) == 0 {
		return err
	}
	var atBase finding.List
	if p.hasBase() {
		schemas := validate.New(validate.ClusterOf(p.Before, p.Repository.EarlierCRDs), p.Repository.Schemas)
		if atBase, err = admit(p, admission.Cluster{Model: p.baseModel(), Schemas: schemas}); err != nil {
			return err
		}
	}
	// A webhook may put right what a rule refuses. If the base breaks the same rule and works, one most likely does.
	mayMutate := p.model().MayMutatePods()
	for i, f := range findings {
		breaksSameRule := func(old finding.Finding) bool { return old.Cause == f.Cause }
		isExcused := mayMutate && (!p.hasBase() || slices.ContainsFunc(atBase, breaksSameRule))
		// No webhook makes room in a quota. A plain target may still be a base, which its overlays scale down.
		if f.Object.IsCore("ResourceQuota") {
			isExcused = !p.hasBase() && !p.model().IsCluster()
		}
		findings[i].IsUncertain = f.IsUncertain || isExcused
	}
	p.reportBeside(atBase, findings)
	return nil
}

func admit(p *Pass, c admission.Cluster) (finding.List, error) {
	insecure, err := c.PodSecurity()
	if err != nil {
		return nil, err
	}
	denied, err := c.Policies(p.ctx)
	return slices.Concat(insecure, c.LimitRanges(), c.Quotas(), denied), err
}
