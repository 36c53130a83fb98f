package validate

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/utils/ptr"
)

func schedulingRules() []rule {
	return []rule{
		on(func(a at, t *corev1.Toleration) {
			a.form("key", t.Key, labelKey)
			oneOf(a, "operator", t.Operator, "Equal", "Exists", "Lt", "Gt")
			oneOf(a, "effect", t.Effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
			a.form("value", t.Value, content.IsLabelValue)
			a.refuse(t.Key == "" && t.Operator != "Exists", "operator", "must be Exists if there is no key")
			a.refuse(t.Value != "" && t.Operator == "Exists", "value", "cannot be used with the operator Exists")
			a.refuse(t.TolerationSeconds != nil && t.Effect != "NoExecute", "effect", "must be NoExecute if tolerationSeconds is set")
		}),
		on(func(a at, s *corev1.NodeSelector) { a.require(len(s.NodeSelectorTerms) > 0, "nodeSelectorTerms") }),
		on(func(a at, r *corev1.NodeSelectorRequirement) {
			a.named("key", r.Key, labelKey)
			requiredOneOf(a, "operator", r.Operator, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
			a.conflict((r.Operator == "In" || r.Operator == "NotIn") && len(r.Values) == 0, "values", "is required for this operator")
			a.refuse((r.Operator == "Exists" || r.Operator == "DoesNotExist") && len(r.Values) > 0, "values", "cannot be used with this operator")
		}),
		on(func(a at, t *corev1.PreferredSchedulingTerm) { between(a, "weight", &t.Weight, 1, 100) }),
		on(func(a at, t *corev1.WeightedPodAffinityTerm) { between(a, "weight", &t.Weight, 1, 100) }),
		on(func(a at, t *corev1.PodAffinityTerm) { a.named("topologyKey", t.TopologyKey, labelKey) }),
		on(func(a at, c *corev1.TopologySpreadConstraint) {
			atLeast(a, "maxSkew", &c.MaxSkew, 1)
			a.require(c.TopologyKey != "", "topologyKey")
			requiredOneOf(a, "whenUnsatisfiable", c.WhenUnsatisfiable, "DoNotSchedule", "ScheduleAnyway")
			oneOf(a, "nodeAffinityPolicy", ptr.Deref(c.NodeAffinityPolicy, ""), "Honor", "Ignore")
			oneOf(a, "nodeTaintsPolicy", ptr.Deref(c.NodeTaintsPolicy, ""), "Honor", "Ignore")
		}),
		on(func(a at, c *schedulingv1.PriorityClass) {
			const highestUserPriority = 1_000_000_000
			a.refuse(c.Value > highestUserPriority && !strings.HasPrefix(c.Name, "system-"), "value", "must be at most %d", highestUserPriority)
			oneOf(a, "preemptionPolicy", ptr.Deref(c.PreemptionPolicy, ""), "PreemptLowerPriority", "Never")
		}),
	}
}
