package validate

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"gitops-build/internal/kubeapi"
)

var (
	quotaResource = regexp.MustCompile(`/|^((requests\.|limits\.)?(cpu|memory|ephemeral-storage)|` +
		`(requests\.)?hugepages-.+|requests\.storage|` + countedResources + `)$`)
	countedResource = regexp.MustCompile(`^(` + countedResources + `)$`)
)

const countedResources = `pods|services(\.nodeports|\.loadbalancers)?|replicationcontrollers|resourcequotas|` +
	`secrets|configmaps|persistentvolumeclaims`

// limitRules are about quotas and LimitRanges themselves.
func limitRules() []rule {
	return []rule{
		on(func(a at, q *corev1.ResourceQuotaSpec) {
			for _, name := range sortedKeys(q.Hard) {
				quantity := q.Hard[name]
				here := a.in("hard").key(string(name))
				here.refuse(quantity.Sign() < 0, "", "must not be negative")
				here.refuse(!quotaResource.MatchString(string(name)), "", "is not a resource that a quota can limit")
				isFraction := quantity.MilliValue()%1000 != 0
				here.refuse(countedResource.MatchString(string(name)) && isFraction, "", "must be a whole number")
			}
		}),
		on(func(a at, s *corev1.LimitRangeSpec) {
			distinct(a, "limits", "type", s.Limits, func(item corev1.LimitRangeItem) string {
				return string(item.Type)
			})
		}),
		on(checkLimits),
	}
}

func checkLimits(a at, l *corev1.LimitRangeItem) {
	if !strings.Contains(string(l.Type), "/") {
		requiredOneOf(a, "type", l.Type, "Container", "Pod", "PersistentVolumeClaim")
	}
	a.refuse(l.Type == "Pod" && len(l.Default) > 0, "default", "cannot be used with the type Pod")
	a.refuse(l.Type == "Pod" && len(l.DefaultRequest) > 0, "defaultRequest", "cannot be used with the type Pod")
	_, hasBound := kubeapi.Overlay(l.Min, l.Max)[corev1.ResourceStorage]
	a.conflict(l.Type == "PersistentVolumeClaim" && !hasBound, "", "needs a min or a max for storage")
	ascending := []struct {
		name    string
		amounts corev1.ResourceList
	}{{"min", l.Min}, {"defaultRequest", l.DefaultRequest}, {"default", l.Default}, {"max", l.Max}}
	for i, lower := range ascending {
		for _, name := range sortedKeys(lower.amounts) {
			for _, upper := range ascending[i+1:] {
				bound, isBound := upper.amounts[name]
				a.in(lower.name).key(string(name)).conflict(isBound && bound.Cmp(lower.amounts[name]) < 0, "",
					"must not be more than %s", upper.name)
			}
		}
	}
	for _, name := range sortedKeys(l.MaxLimitRequestRatio) {
		ratio := l.MaxLimitRequestRatio[name]
		a.in("maxLimitRequestRatio").key(string(name)).refuse(ratio.CmpInt64(1) < 0, "", "must be at least 1")
	}
}
