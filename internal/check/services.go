package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"gitops-build/internal/finding"
	"gitops-build/internal/reconcile"
)

func init() {
	register("services", Admission, unreachableServices, finding.ServiceUnmatched, finding.PortUndeclared)
}

// unreachableServices reports each Service that a change leaves without endpoints. Flux stays Ready with those.
// Operators make many Pods that no repository shows, so it takes a base to tell.
func unreachableServices(p *Pass) error {
	if !p.hasBase() {
		return nil
	}
	c := p.change()
	isTouched := c.NamespacesOfChangedWorkloads()
	for _, object := range c.After.OfKind("", "Service") {
		if !isTouched[object.Key.Namespace] && !c.IsChanged(object) {
			continue
		}
		now, selects := c.After.Backends(object)
		if !selects || hasVariable(labels.Set(now.Service.Spec.Selector).String()) {
			continue
		}
		was, selected := c.Before.Backends(c.Before.Object(object.ID))
		switch {
		case len(now.Workloads) > 0:
			reportMissingPorts(p, object, was, now)
		case selected && len(was.Workloads) > 0:
			reportLostPods(p, object, was, now)
		case !selected && !object.By.IsRelease():
			reportNewService(p, object, now)
		}
	}
	return nil
}

func selectsNothing(service *reconcile.Object) finding.Finding {
	return onObject(service, finding.ServiceUnmatched, "selects no Pod, so it has no endpoints").In("spec.selector").
		WithFix("make spec.selector match the labels of a Pod template")
}

// reportLostPods reports a Service that has selected some Pods, and now selects none.
func reportLostPods(p *Pass, service *reconcile.Object, was, now reconcile.Backends) {
	c := p.change()
	old := was.Workloads[0]
	if slices.ContainsFunc(was.Workloads, func(w reconcile.Workload) bool { return c.MayStillHave(w.Object) }) {
		return
	}
	f := selectsNothing(service)
	f.Message += "; it has selected those of " + old.ID.String()
	f.RelatedFile = old.Origin
	// A chart may leave the Service of a part that is turned off.
	isLeftOver := c.After.Object(old.ID) == nil && service.By.IsRelease()
	movesElsewhere := c.After.Object(old.ID) == nil && c.After.MayHaveMoreIn(service.Key.Namespace)
	f.IsUncertain = isLeftOver || movesElsewhere || c.After.MayGetPodsFor(now.Service)
	p.Report(f)
}

// reportNewService reports one that has never selected a Pod.
func reportNewService(p *Pass, service *reconcile.Object, now reconcile.Backends) {
	m := p.model()
	namespace := service.Key.Namespace
	isOfPlatform := m.Namespace(namespace) == nil || namespace == "kube-system" || namespace == m.Settings.FluxNamespace
	if isOfPlatform || m.MayHaveMoreIn(namespace) || m.CouldProvide(namespace, service.Object) {
		return
	}
	f := selectsNothing(service)
	f.IsUncertain = m.MayGetPodsFor(now.Service) || m.MayBeLabelledLater(now.Service)
	p.Report(f)
}

// reportMissingPorts reports each port of a Service that leads to none of its Pods' ports. was may be zero.
func reportMissingPorts(p *Pass, service *reconcile.Object, was, now reconcile.Backends) {
	for _, port := range now.Service.Spec.Ports {
		if now.Serves(port) || hasVariable(port.TargetPort.String()) {
			continue
		}
		old, existed := was.Counterpart(port)
		worked := existed && was.Serves(old)
		target := port.TargetPort.String()
		var f finding.Finding
		switch {
		case port.TargetPort.Type == intstr.String && (worked || !existed && !service.By.IsRelease()):
			f = onObject(service, finding.ServiceUnmatched, "sends port %d to the port named %s, which %s does not "+
				"have, so it has no endpoints there", port.Port, target, now.Workloads[0].ID).
				WithFix("use the same name in targetPort and in the container's ports")
			// A sidecar that is injected may bring the port.
			f.IsUncertain = !worked && p.model().MayMutatePods()
		case port.TargetPort.Type == intstr.Int && worked && hasMovedPort(was, now, old, port):
			f = onObject(service, finding.PortUndeclared, "sends port %d to port %s, which %s does not declare",
				port.Port, target, now.Workloads[0].ID).
				WithFix("use the same number in targetPort and containerPort; if it listens on both, declare both")
			f.IsGuess = true
		default:
			continue
		}
		f.RelatedFile = now.Workloads[0].Origin
		p.Report(f.In("spec.ports " + target))
	}
}

// hasMovedPort tells a port that has a new number at one end from one that is merely no longer declared.
func hasMovedPort(was, now reconcile.Backends, old, port corev1.ServicePort) bool {
	isNew := func(declared corev1.ContainerPort) bool {
		return !slices.ContainsFunc(was.Ports(), func(had corev1.ContainerPort) bool {
			return had.ContainerPort == declared.ContainerPort
		})
	}
	isRedirected := old.TargetPort != port.TargetPort || old.Protocol != port.Protocol
	return len(now.Ports()) > 0 && (isRedirected || slices.ContainsFunc(now.Ports(), isNew))
}
