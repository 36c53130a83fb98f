package reconcile

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"gitops-build/internal/cluster"
	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
)

// madeSecrets returns the resources for which an operator makes each Secret.
func (m *Model) madeSecrets() map[manifest.ID][]*Object {
	made := map[manifest.ID][]*Object{}
	for _, o := range m.All {
		if cluster.IsForSecret(o.ID) {
			id := cluster.SecretMadeFor(o.Map()).ID
			made[id] = append(made[id], o)
		}
	}
	return made
}

// MayGetPodsFor reports whether a Service may select Pods whose template is not known: those of a workload that does
// not fit its type, or those that an operator starts for a resource which the selector seems to be about.
func (m *Model) MayGetPodsFor(service *corev1.Service) bool {
	for key := range service.Spec.Selector {
		// With a domain of its own, a label that no template has is an operator's. Its resource may be anywhere.
		domain, _, hasDomain := strings.Cut(key, "/")
		isSet := func(w Workload) bool { return w.Template.Labels[key] != "" }
		isOwn := hasDomain && !strings.HasSuffix(domain, "kubernetes.io")
		if isOwn && !slices.ContainsFunc(m.WorkloadsIn(service.Namespace), isSet) {
			return true
		}
	}
	return slices.ContainsFunc(m.In(service.Namespace), func(o *Object) bool {
		if o.IsWorkload() {
			return o.Typed() == nil
		}
		return o.mayRunPods() && o.isNamedIn(service.Spec.Selector)
	})
}

// podlessGroups have resources that only configure something, and for which nobody starts a Pod.
var podlessGroups = []string{
	"cert-manager.io", "external-secrets.io", "networking.istio.io", "security.istio.io", "traefik.io", "cilium.io",
	"autoscaling.k8s.io",
}

var podlessKind = regexp.MustCompile(`(Route|Monitor|Rule|Policy|Dashboard)$`)

func (o *Object) mayRunPods() bool {
	group := o.Key.Group
	isCustom := !kubeapi.IsBuiltIn(group) && !isFlux(group) && !cluster.IsForSecret(o.ID)
	return isCustom && !podlessKind.MatchString(o.Key.Kind) && !slices.Contains(podlessGroups, group)
}

// isNamedIn reports whether a selector has a label that an operator might take from its resource.
func (o *Object) isNamedIn(selector map[string]string) bool {
	for key, value := range selector {
		label := key + "=" + value
		isCopied := slices.Contains(o.TextsWith(value), manifest.Text{Key: key, Value: value})
		if isCopied || strings.Contains(value, o.Key.Name) || strings.Contains(label, strings.ToLower(o.Key.Kind)) {
			return true
		}
	}
	return false
}

// MayMutatePods reports whether the cluster has, or may have, something that changes Pods as they are created.
func (m *Model) MayMutatePods() bool {
	const admission = "admissionregistration.k8s.io"
	isForPods := func(o *Object) bool { return o.MayHold("pods") || bytes.Contains(o.YAML, []byte("'*'")) }
	isEngine := func(o *Object) bool {
		return strings.HasSuffix(o.Key.Group, "kyverno.io") || o.Key.Group == "mutations.gatekeeper.sh"
	}
	return !m.IsAllKnown() || slices.ContainsFunc(m.All, isEngine) ||
		slices.ContainsFunc(m.WithOutside(admission, "MutatingWebhookConfiguration"), isForPods) ||
		slices.ContainsFunc(m.WithOutside(admission, "MutatingAdmissionPolicy"), isForPods)
}
