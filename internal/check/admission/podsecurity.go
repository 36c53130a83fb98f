package admission

import (
	"fmt"
	"strings"

	psapi "k8s.io/pod-security-admission/api"
	pspolicy "k8s.io/pod-security-admission/policy"

	"gitops-build/internal/check/validate"
	"gitops-build/internal/finding"
)

// PodSecurity returns a finding for each workload whose Pods break the level that its Namespace enforces.
func (c Cluster) PodSecurity() (finding.List, error) {
	evaluator, err := pspolicy.NewEvaluator(pspolicy.DefaultChecks(), c.podSecurityVersion())
	if err != nil {
		return nil, fmt.Errorf("cannot load the Pod Security Standards: %w", err)
	}
	var findings finding.List
	for _, namespace := range c.WithOutside("", "Namespace") {
		name := namespace.Key.Name
		if !namespace.MayHold(psapi.EnforceLevelLabel) || c.Namespace(name).By != namespace.By {
			continue
		}
		labels, _ := c.labelsOf(name)
		unrestricted := psapi.LevelVersion{Level: psapi.LevelPrivileged, Version: psapi.LatestVersion()}
		policy, errs := psapi.PolicyToEvaluate(labels, psapi.Policy{Enforce: unrestricted})
		// Such a label holds a variable, or the Namespace itself is reported as invalid.
		if len(errs) > 0 || policy.Enforce.Level == psapi.LevelPrivileged {
			continue
		}
		for _, w := range c.runningIn(name) {
			results := evaluator.EvaluatePod(policy.Enforce, &w.Template.ObjectMeta, &w.Template.Spec)
			verdict := pspolicy.AggregateCheckResults(results)
			if verdict.Allowed {
				continue
			}
			f := refusal(w.Object, finding.PodRefused,
				"gets no new Pods, since %s enforces the Pod Security level %s: %s",
				namespace.ID, policy.Enforce.Level, verdict.ForbiddenDetail()).In(verdict.ForbiddenReason()).
				Because(name+" "+verdict.ForbiddenReason()).
				WithFix("change the Pod template as this says, or lower the Namespace's label %s",
					psapi.EnforceLevelLabel)
			f.RelatedFile = namespace.Origin
			f.IsUncertain = strings.Contains(verdict.ForbiddenDetail(), "${")
			findings = append(findings, f)
		}
	}
	return findings, nil
}

// podSecurityVersion returns what "latest" means in the cluster, or nil if its version is not given.
func (c Cluster) podSecurityVersion() *psapi.Version {
	if minor := validate.MinorOf(c.Settings.KubeVersion); minor != 0 {
		return new(psapi.MajorMinorVersion(1, minor))
	}
	return nil
}
