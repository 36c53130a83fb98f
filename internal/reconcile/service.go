package reconcile

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Backends is a Service, and the workloads whose Pods it selects.
type Backends struct {
	Service   *corev1.Service
	Workloads []Workload
}

// controllerLabels lists those that Kubernetes gives to Pods by itself.
var controllerLabels = []string{
	"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", "controller-revision-hash",
	"pod-template-hash", "job-name", "batch.kubernetes.io/job-name", "batch.kubernetes.io/job-completion-index",
}

// Backends returns false unless an object is a Service with a selector. o may be nil.
func (m *Model) Backends(o *Object) (Backends, bool) {
	if o == nil {
		return Backends{}, false
	}
	service, fits := o.Typed().(*corev1.Service)
	if !fits || service.Spec.Type == corev1.ServiceTypeExternalName {
		return Backends{}, false
	}
	selector := maps.Clone(service.Spec.Selector)
	maps.DeleteFunc(selector, func(key, _ string) bool { return slices.Contains(controllerLabels, key) })
	if len(selector) == 0 {
		return Backends{}, false
	}
	namespace := o.Key.Namespace
	candidates := m.WorkloadsIn(namespace)
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		if labelled := m.labelled[podLabel{namespace, key, selector[key]}]; len(labelled) < len(candidates) {
			candidates = labelled
		}
	}
	b := Backends{Service: service}
	for _, w := range candidates {
		if labels.SelectorFromValidatedSet(selector).Matches(labels.Set(w.Template.Labels)) {
			b.Workloads = append(b.Workloads, w)
		}
	}
	return b, true
}

// MayBeLabelledLater reports whether a Service would select some Pods, but for labels that their template does not
// set at all. Databases give such labels to their leaders.
func (m *Model) MayBeLabelledLater(service *corev1.Service) bool {
	selector := service.Spec.Selector
	for key, value := range selector {
		agrees := func(w Workload) bool { return !labels.Conflicts(selector, w.Template.Labels) }
		if slices.ContainsFunc(m.labelled[podLabel{service.Namespace, key, value}], agrees) {
			return true
		}
	}
	return false
}

// Ports returns those that the Pods declare.
func (b Backends) Ports() []corev1.ContainerPort {
	var ports []corev1.ContainerPort
	for _, w := range b.Workloads {
		for _, container := range w.Containers() {
			ports = append(ports, container.Ports...)
		}
	}
	return ports
}

// Serves reports whether some Pod declares the target of one of the Service's ports.
func (b Backends) Serves(port corev1.ServicePort) bool {
	return slices.ContainsFunc(b.Ports(), func(declared corev1.ContainerPort) bool {
		if port.TargetPort.Type == intstr.String {
			return declared.Name == port.TargetPort.StrVal && declared.Protocol == port.Protocol
		}
		return declared.ContainerPort == port.TargetPort.IntVal && declared.Protocol == port.Protocol
	})
}

// Counterpart returns the Service's port that has the name or the number of another. The Backends may be zero.
func (b Backends) Counterpart(port corev1.ServicePort) (corev1.ServicePort, bool) {
	if b.Service == nil {
		return port, false
	}
	ports := b.Service.Spec.Ports
	i := slices.IndexFunc(ports, func(own corev1.ServicePort) bool { return own.Name == port.Name })
	if i < 0 {
		i = slices.IndexFunc(ports, func(own corev1.ServicePort) bool { return own.Port == port.Port })
	}
	if i < 0 {
		return port, false
	}
	return ports[i], true
}
