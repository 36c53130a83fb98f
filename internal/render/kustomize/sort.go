package kustomize

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"gitops-build/internal/fault"
)

// legacyOrder puts an object after those that it is likely to need, and webhooks last.
var legacyOrder = types.LegacySortOptions{
	OrderFirst: strings.Fields(`Namespace ResourceQuota StorageClass CustomResourceDefinition ServiceAccount PodSecurityPolicy
		Role ClusterRole RoleBinding ClusterRoleBinding ConfigMap Secret Endpoints Service LimitRange PriorityClass
		PersistentVolume PersistentVolumeClaim Deployment StatefulSet CronJob PodDisruptionBudget`),
	OrderLast: []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"},
}

// sortObjects follows sortOptions, which may be nil.
func sortObjects(objects []*object, options *types.SortOptions) error {
	order := &legacyOrder
	switch {
	case options == nil:
	case options.Order == types.FIFOSortOrder && options.LegacySortOptions == nil:
		return nil
	case options.Order != types.LegacySortOrder:
		return fault.Errorf("sortOptions needs the order legacy, or fifo without legacySortOptions").WithFix("correct sortOptions.order")
	case options.LegacySortOptions != nil:
		order = options.LegacySortOptions
	}
	ranks := map[string]int{}
	for i, kind := range order.OrderFirst {
		ranks[kind] = i - len(order.OrderFirst)
	}
	for i, kind := range order.OrderLast {
		ranks[kind] = i + 1
	}
	keys := make(map[*object]sortKey, len(objects))
	for _, o := range objects {
		id := o.CurId()
		// A tilde sorts what is missing after every name.
		keys[o] = sortKey{
			rank: ranks[id.Kind], isNamespace: id.Kind == types.NamespaceKind, isCore: id.Group == "",
			kind: cmp.Or(id.Group, "~G") + "_" + cmp.Or(id.Version, "~V") + "_" + id.Kind,
			name: cmp.Or(id.Namespace, "~X") + "|" + cmp.Or(id.Name, "~N"),
		}
	}
	slices.SortStableFunc(objects, func(a, b *object) int { return keys[a].compare(keys[b]) })
	return nil
}

type sortKey struct {
	rank                int
	isNamespace, isCore bool
	kind, name          string
}

func (a sortKey) compare(b sortKey) int {
	byKind := strings.Compare(a.kind, b.kind)
	// Kubernetes' own Namespace comes before the kinds of that name in other groups.
	if a.isNamespace && b.isNamespace && (a.isCore || b.isCore) {
		byKind = -byKind
	}
	return cmp.Or(a.rank-b.rank, byKind, strings.Compare(a.name, b.name))
}
