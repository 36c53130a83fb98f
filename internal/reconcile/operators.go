package reconcile

import (
	"bytes"
	"slices"
	"strings"

	"gitops-build/internal/cluster"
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

// podlessGroups have resources that only configure something, and for which nobody starts a Pod.
var podlessGroups = []string{
	"cert-manager.io", "external-secrets.io", "networking.istio.io", "security.istio.io", "traefik.io", "cilium.io",
	"autoscaling.k8s.io",
}

// MayRunPods reports whether an operator may start Pods for a custom resource.
func (o *Object) MayRunPods() bool {
	kind := o.Key.Kind
	isSetting := strings.HasSuffix(kind, "Route") || strings.HasSuffix(kind, "Monitor") ||
		strings.HasSuffix(kind, "Rule")
	return !isSetting && !cluster.IsForSecret(o.ID) && !isFlux(o.Key.Group) &&
		!slices.Contains(podlessGroups, o.Key.Group)
}

// MayMutatePods reports whether the cluster has, or may have, something that changes Pods as they are created.
func (m *Model) MayMutatePods() bool {
	const admission = "admissionregistration.k8s.io"
	isForPods := func(o *Object) bool { return o.MayHold("pods") || bytes.Contains(o.YAML, []byte("'*'")) }
	isEngine := func(o *Object) bool {
		return strings.HasSuffix(o.Key.Group, "kyverno.io") || o.Key.Group == "mutations.gatekeeper.sh"
	}
	isUnknown := func(a *Applier) bool { return !a.IsKnown() && !a.IsRemote() }
	return !m.IsCluster() || slices.ContainsFunc(m.Appliers, isUnknown) || slices.ContainsFunc(m.All, isEngine) ||
		slices.ContainsFunc(m.WithOutside(admission, "MutatingWebhookConfiguration"), isForPods) ||
		slices.ContainsFunc(m.WithOutside(admission, "MutatingAdmissionPolicy"), isForPods)
}
