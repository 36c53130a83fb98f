package admission

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	resourcehelper "k8s.io/component-helpers/resource"

	"gitops-build/internal/finding"
	"gitops-build/internal/reconcile"
)

// quota is the work on one ResourceQuota. It counts only what is certain, so the real usage is no less.
type quota struct {
	Cluster
	reconcile.With[*corev1.ResourceQuota]
	// workloads holds those whose Pods it counts.
	workloads []reconcile.Workload
	consumers []consumer
}

// consumer is an object that takes from a quota for as long as it exists, once or for each replica.
type consumer struct {
	*reconcile.Object
	usage usage
	times int32
}

// Quotas returns a finding for each resource that a namespace needs more of than its quota allows, and for each
// workload that lacks a request or a limit that a quota counts.
func (c Cluster) Quotas() finding.List {
	var findings finding.List
	for _, object := range reconcile.TypedOf[*corev1.ResourceQuota](c.Model, "", "ResourceQuota") {
		q := c.newQuota(object)
		for _, name := range sortedNames(object.Value.Spec.Hard) {
			findings = slices.Concat(findings, q.unspecified(name), q.excess(name))
		}
	}
	return findings
}

func (c Cluster) newQuota(object reconcile.With[*corev1.ResourceQuota]) *quota {
	q := &quota{Cluster: c, With: object}
	namespace := object.Key.Namespace
	for _, w := range c.runningIn(namespace) {
		if pod := c.podOf(w); q.selects(pod) {
			q.workloads = append(q.workloads, w)
			if !w.IsJob {
				q.consumers = append(q.consumers, consumer{w.Object, usageOfPod(pod), w.Replicas})
			}
		}
	}
	if len(q.scopes()) > 0 {
		return q
	}
	for _, o := range c.In(namespace) {
		if c.Object(o.ID) == o {
			q.consumers = append(q.consumers, consumer{o, c.usageOfObject(o), 1})
		}
	}
	for _, claim := range c.claimsIn(namespace) {
		q.consumers = append(q.consumers, consumer{claim.of, claim.usage(), 1})
	}
	return q
}

func (q *quota) scopes() []corev1.ScopedResourceSelectorRequirement {
	var scopes []corev1.ScopedResourceSelectorRequirement
	for _, name := range q.Value.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: "Exists"})
	}
	if selector := q.Value.Spec.ScopeSelector; selector != nil {
		scopes = append(scopes, selector.MatchExpressions...)
	}
	return scopes
}

func (q *quota) selects(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(q.scopes(), func(s corev1.ScopedResourceSelectorRequirement) bool {
		return !isIn(s, pod)
	})
}

// isIn is false where that cannot be told, as for a Pod that may get a default PriorityClass.
func isIn(scope corev1.ScopedResourceSelectorRequirement, pod *corev1.Pod) bool {
	used := usageOfPod(pod)
	isBestEffort := used.Cpu().IsZero() && used.Memory().IsZero()
	class := pod.Spec.PriorityClassName
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return pod.Spec.ActiveDeadlineSeconds != nil
	case corev1.ResourceQuotaScopeNotTerminating:
		return pod.Spec.ActiveDeadlineSeconds == nil
	case corev1.ResourceQuotaScopeBestEffort:
		return isBestEffort
	case corev1.ResourceQuotaScopeNotBestEffort:
		return !isBestEffort
	case corev1.ResourceQuotaScopePriorityClass:
		isListed := slices.Contains(scope.Values, class)
		return class != "" &&
			(scope.Operator == "Exists" || scope.Operator == "In" && isListed || scope.Operator == "NotIn" && !isListed)
	default:
		return false
	}
}

// unspecified finds the containers that do not say how much they take of the CPU or the memory that a quota counts.
func (q *quota) unspecified(name corev1.ResourceName) finding.List {
	plain, isLimit := strings.CutPrefix(strings.TrimPrefix(string(name), "requests."), "limits.")
	if plain != "cpu" && plain != "memory" {
		return nil
	}
	var findings finding.List
	for _, w := range q.workloads {
		pod := q.podOf(w)
		i := slices.IndexFunc(containersOf(pod), func(container corev1.Container) bool {
			amounts := container.Resources.Requests
			if isLimit {
				amounts = container.Resources.Limits
			}
			_, isGiven := amounts[corev1.ResourceName(plain)]
			return !isGiven
		})
		if i < 0 || resourcehelper.IsPodLevelResourcesSet(pod) {
			continue
		}
		f := refusal(w.Object, finding.QuotaExceeded, "gets no new Pods, since %s counts %s, and the container %s "+
			"does not set that", q.ID, name, containersOf(pod)[i].Name).In(string(name)).
			Because(q.ID.String() + " unspecified " + string(name)).
			WithFix("set it in the container's resources, or give it a default with a LimitRange")
		f.RelatedFile = q.Origin
		findings = append(findings, f)
	}
	return findings
}

// excess finds the first of these that does not fit: all that runs at rest, a rollout, or a Job.
func (q *quota) excess(name corev1.ResourceName) finding.List {
	hard := q.Value.Spec.Hard[name]
	var atRest resource.Quantity
	culprit := q.Object
	for _, c := range q.consumers {
		amount, isCounted := c.usage[name]
		atRest.Add(times(amount, c.times))
		if isCounted && q.Change != nil && q.Change.IsChanged(c.Object) {
			culprit = c.Object
		}
	}
	if atRest.Cmp(hard) > 0 {
		f := q.exceeded(name, atRest, culprit, "the API server refuses what comes last")
		return finding.List{f.In(string(name)).WithFix("raise the quota, or ask for less")}
	}
	var findings finding.List
	for _, w := range q.workloads {
		peak := q.extraFor(w, name)
		peak.Add(atRest)
		if peak.Cmp(hard) <= 0 {
			continue
		}
		f := q.exceeded(name, peak, w.Object, "its rollout stalls, since a new Pod does not fit beside the old").
			WithFix("raise the quota, or set maxUnavailable: 1 so that an old Pod goes first")
		if w.IsJob {
			f = q.exceeded(name, peak, w.Object, "its Pod is refused").WithFix("raise the quota, or ask for less")
		}
		findings = append(findings, f.In(string(name)+" "+w.ID.String()))
	}
	return findings
}

// exceeded is about the quota, so that it stays the same finding whichever object grows.
func (q *quota) exceeded(
	name corev1.ResourceName, needed resource.Quantity, culprit *reconcile.Object, effect string,
) finding.Finding {
	hard := q.Value.Spec.Hard[name]
	with := ""
	if culprit != q.Object {
		with = " with " + culprit.ID.String()
	}
	f := refusal(q.Object, finding.QuotaExceeded, "allows %s of %s, and the namespace needs %s%s, so %s",
		&hard, name, &needed, with, effect).At(culprit.Origin, culprit.Line)
	f.RelatedFile = q.Origin
	return f
}

func times(amount resource.Quantity, n int32) resource.Quantity {
	product := amount.DeepCopy()
	product.Mul(int64(n))
	return product
}

// extraFor returns how much more than at rest a workload needs at some time: a Job's Pod, or a rollout's surge.
func (q *quota) extraFor(w reconcile.Workload, name corev1.ResourceName) resource.Quantity {
	now := usageOfPod(q.podOf(w))[name]
	// A Job that has not changed has long finished.
	if w.IsJob && (w.Key.Kind == "CronJob" || q.Change != nil && q.Change.IsChanged(w.Object)) {
		return now
	}
	old, surges := q.surgesOver(w)
	if !surges {
		return resource.Quantity{}
	}
	was := usageOfPod(Cluster{Model: q.Change.Before}.podOf(old))[name]
	// The last step has one old Pod beside all the new ones, and the first has one new Pod beside all the old ones.
	first := times(was, min(old.Replicas, w.Replicas))
	first.Sub(times(now, w.Replicas-1))
	if first.Cmp(was) > 0 {
		return first
	}
	return was
}

// surgesOver returns what a Deployment was, if it must start a new Pod before it may stop an old one.
func (q *quota) surgesOver(w reconcile.Workload) (old reconcile.Workload, surges bool) {
	deployment, isDeployment := w.Typed().(*appsv1.Deployment)
	if !isDeployment || q.Change == nil || deployment.Spec.Strategy.RollingUpdate == nil {
		return old, false
	}
	old, existed := q.Change.Before.WorkloadOf(q.Change.Earlier(w.Object))
	if !existed || old.Replicas == 0 || equality.Semantic.DeepEqual(old.Template, w.Template) {
		return old, false
	}
	rolling := deployment.Spec.Strategy.RollingUpdate
	// A value that is not valid is reported as that, and counts as 0 here.
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, int(w.Replicas), false)
	surge, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxSurge, int(w.Replicas), true)
	return old, unavailable == 0 && surge > 0
}
