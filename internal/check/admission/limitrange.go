package admission

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"gitops-build/internal/finding"
	"gitops-build/internal/reconcile"
)

// limit is one item of a LimitRange.
type limit struct {
	corev1.LimitRangeItem
	of *reconcile.Object
}

func (c Cluster) limitsIn(namespace string, limitType corev1.LimitType) []limit {
	var limits []limit
	for _, r := range reconcile.TypedOf[*corev1.LimitRange](c.Model, "", "LimitRange") {
		for _, item := range r.Value.Spec.Limits {
			if r.Key.Namespace == namespace && item.Type == limitType {
				limits = append(limits, limit{item, r.Object})
			}
		}
	}
	return limits
}

// LimitRanges returns a finding for each workload and claim that a LimitRange refuses.
func (c Cluster) LimitRanges() finding.List {
	var findings finding.List
	var namespaces []string
	for _, r := range c.WithOutside("", "LimitRange") {
		if namespace := r.Key.Namespace; !slices.Contains(namespaces, namespace) {
			namespaces = append(namespaces, namespace)
			for _, w := range c.runningIn(namespace) {
				findings = append(findings, c.limitPod(w)...)
			}
			findings = append(findings, c.limitClaims(namespace)...)
		}
	}
	return findings
}

func (c Cluster) limitPod(w reconcile.Workload) finding.List {
	var findings finding.List
	pod := c.podOf(w)
	perContainer := c.limitsIn(pod.Namespace, corev1.LimitTypeContainer)
	add := func(l limit, subject string, b breach) {
		f := refusal(w.Object, finding.PodRefused, "gets no new Pods under %s: %s %s", l.of.ID, subject, b.text).
			In(subject + " " + b.rule).Because(l.of.ID.String() + b.rule).
			WithFix("set its requests and limits within those of the LimitRange, or change that")
		f.RelatedFile = l.of.Origin
		// It is left to chance which LimitRange gives the defaults.
		f.IsUncertain = len(perContainer) > 1
		findings = append(findings, f)
	}
	for _, container := range containersOf(pod) {
		for _, l := range perContainer {
			for _, b := range slices.Concat(l.breaches(container.Resources), l.overDefault(container.Resources)) {
				add(l, "the container "+container.Name, b)
			}
		}
	}
	total := corev1.ResourceRequirements{
		Requests: resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}),
		Limits:   resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}),
	}
	for _, l := range c.limitsIn(pod.Namespace, corev1.LimitTypePod) {
		for _, b := range l.breaches(total) {
			add(l, "the Pod", b)
		}
	}
	return findings
}

func (c Cluster) limitClaims(namespace string) finding.List {
	var findings finding.List
	for _, l := range c.limitsIn(namespace, corev1.LimitTypePersistentVolumeClaim) {
		for _, claim := range c.claimsIn(namespace) {
			size := claim.spec.Resources.Requests
			for _, b := range l.breaches(corev1.ResourceRequirements{Requests: size, Limits: size}) {
				f := refusal(claim.of, finding.PolicyDenied, "is refused by %s: its claim %s", l.of.ID, b.text).
					In(b.rule).Because(l.of.ID.String() + b.rule).WithFix("ask for a size that the LimitRange allows")
				f.RelatedFile = l.of.Origin
				findings.Add(f)
			}
		}
	}
	return findings
}

// breach is a rule of a LimitRange, and a text that says how something breaks it.
type breach struct{ rule, text string }

func (l limit) breaches(r corev1.ResourceRequirements) []breach {
	var found []breach
	note := func(isBroken bool, rule string, name corev1.ResourceName, format string, args ...any) {
		if isBroken {
			found = append(found, breach{rule + " " + string(name), fmt.Sprintf(format, args...)})
		}
	}
	for _, name := range sortedNames(l.Min) {
		least := l.Min[name]
		request := r.Requests[name]
		upper, isLimited := r.Limits[name]
		note(request.Cmp(least) < 0 || isLimited && upper.Cmp(least) < 0, "min", name,
			"has less %s than the minimum of %s", name, &least)
	}
	for _, name := range sortedNames(l.Max) {
		most := l.Max[name]
		request := r.Requests[name]
		upper, isLimited := r.Limits[name]
		note(!isLimited, "max", name, "has no limit for %s, whose maximum is %s", name, &most)
		note(isLimited && (upper.Cmp(most) > 0 || request.Cmp(most) > 0), "max", name,
			"has more %s than the maximum of %s", name, &most)
	}
	for _, name := range sortedNames(l.MaxLimitRequestRatio) {
		ratio := l.MaxLimitRequestRatio[name]
		request := r.Requests[name]
		upper := r.Limits[name]
		isTooWide := float64(upper.MilliValue())*1000 > float64(request.MilliValue())*float64(ratio.MilliValue())
		note(request.IsZero() || upper.IsZero() || isTooWide, "ratio", name,
			"needs a request and a limit for %s that are at most %s times apart", name, &ratio)
	}
	return found
}

// overDefault finds a request that is valid as it is written, and not once the default limit is filled in.
func (l limit) overDefault(r corev1.ResourceRequirements) []breach {
	var found []breach
	for _, name := range sortedNames(l.Default) {
		request := r.Requests[name]
		if given := l.Default[name]; given.Cmp(r.Limits[name]) == 0 && request.Cmp(given) > 0 {
			found = append(found, breach{"default " + string(name),
				fmt.Sprintf("requests %s of %s, which is more than the default limit of %s", &request, name, &given)})
		}
	}
	return found
}
