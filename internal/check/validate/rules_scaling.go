package validate

import (
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/utils/ptr"
)

func scalingRules() []rule {
	return []rule{
		on(func(a at, s *policyv1.PodDisruptionBudgetSpec) {
			a.refuse(s.MinAvailable != nil && s.MaxUnavailable != nil, "", "cannot have both minAvailable and maxUnavailable")
			a.countOrPercent("minAvailable", s.MinAvailable, false)
			a.countOrPercent("maxUnavailable", s.MaxUnavailable, false)
			oneOf(a, "unhealthyPodEvictionPolicy", ptr.Deref(s.UnhealthyPodEvictionPolicy, ""), "IfHealthyBudget", "AlwaysAllow")
		}),
		on(func(a at, s *autoscalingv1.HorizontalPodAutoscalerSpec) {
			checkAutoscaler(a, &autoscalingv2.HorizontalPodAutoscalerSpec{
				ScaleTargetRef: autoscalingv2.CrossVersionObjectReference(s.ScaleTargetRef),
				MinReplicas:    s.MinReplicas, MaxReplicas: s.MaxReplicas,
			})
			atLeast(a, "targetCPUUtilizationPercentage", s.TargetCPUUtilizationPercentage, 1)
		}),
		on(checkAutoscaler),
		on(func(a at, m *autoscalingv2.MetricSpec) {
			requiredOneOf(a, "type", m.Type, "Resource", "ContainerResource", "Pods", "Object", "External")
			a.require(m.Type != "Resource" || m.Resource != nil, "resource")
			a.require(m.Type != "ContainerResource" || m.ContainerResource != nil, "containerResource")
			a.require(m.Type != "Pods" || m.Pods != nil, "pods")
			a.require(m.Type != "Object" || m.Object != nil, "object")
			a.require(m.Type != "External" || m.External != nil, "external")
		}),
		on(func(a at, r *autoscalingv2.ResourceMetricSource) {
			a.require(r.Name != "", "name")
			a.in("target").exactlyOne("averageUtilization and averageValue", r.Target.AverageUtilization != nil, r.Target.AverageValue != nil)
		}),
		on(func(a at, m *autoscalingv2.MetricIdentifier) { a.require(m.Name != "", "name") }),
		on(func(a at, t *autoscalingv2.MetricTarget) {
			requiredOneOf(a, "type", t.Type, "Utilization", "Value", "AverageValue")
			atLeast(a, "averageUtilization", t.AverageUtilization, 1)
		}),
		on(func(a at, r *autoscalingv2.HPAScalingRules) {
			between(a, "stabilizationWindowSeconds", r.StabilizationWindowSeconds, 0, 3600)
			oneOf(a, "selectPolicy", ptr.Deref(r.SelectPolicy, ""), "Max", "Min", "Disabled")
		}),
		on(func(a at, p *autoscalingv2.HPAScalingPolicy) {
			requiredOneOf(a, "type", p.Type, "Pods", "Percent")
			atLeast(a, "value", &p.Value, 1)
			between(a, "periodSeconds", &p.PeriodSeconds, 1, 1800)
		}),
	}
}

func checkAutoscaler(a at, s *autoscalingv2.HorizontalPodAutoscalerSpec) {
	target := s.ScaleTargetRef
	a.refer("scaleTargetRef.name", reference{kind: target.Kind, name: target.Name, needsBase: true})
	a.require(target.Kind != "", "scaleTargetRef.kind")
	a.require(target.Name != "", "scaleTargetRef.name")
	needsGroup := target.Kind != "ReplicationController" && (a.settings.Minor == 0 || a.settings.Minor >= 34)
	a.refuse(needsGroup && !strings.Contains(target.APIVersion, "/"), "scaleTargetRef.apiVersion", "must name a group, as apps/v1 does")
	minReplicas := ptr.Deref(s.MinReplicas, 1)
	// Kubernetes 1.36 and later may be set to scale to zero, by a metric that needs no Pod.
	scalesToZero := (a.settings.Minor == 0 || a.settings.Minor >= 36) &&
		slices.ContainsFunc(s.Metrics, func(m autoscalingv2.MetricSpec) bool {
			return m.Object != nil || m.External != nil
		})
	a.refuse(minReplicas < 0 || minReplicas == 0 && !scalesToZero, "minReplicas", "must be at least 1")
	a.refuse(s.MaxReplicas < max(1, minReplicas), "maxReplicas", "must be at least 1, and at least minReplicas")
}
