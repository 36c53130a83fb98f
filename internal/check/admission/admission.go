// Package admission predicts what the API server's authorizer and admission plugins say, from the rules that a
// repository defines: RBAC, Pod Security labels, LimitRanges, quotas and ValidatingAdmissionPolicies.
//
// The Cause of each finding names the rule. Whether something unknown could excuse it is for the caller to weigh.
package admission

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"gitops-build/internal/check/validate"
	"gitops-build/internal/finding"
	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
)

// Cluster is what is judged.
type Cluster struct {
	*reconcile.Model
	// Change leads to the Model from a base. It is nil if there is none.
	Change *reconcile.Change
	// Schemas knows the defaults of custom resources.
	Schemas *validate.Validator
}

func refusal(o *reconcile.Object, code finding.Code, format string, args ...any) finding.Finding {
	return finding.New(code, "%s "+format, append([]any{o.ID}, args...)...).On(o.Object)
}

// labelsOf returns the labels of a Namespace. isKnown is false if it may have more.
func (c Cluster) labelsOf(namespace string) (known map[string]string, isKnown bool) {
	known = map[string]string{}
	if object := c.Namespace(namespace); object != nil {
		if typed, fits := object.Typed().(*corev1.Namespace); fits {
			maps.Copy(known, typed.Labels)
			maps.Copy(known, ownerLabels(object))
			isKnown = !slices.ContainsFunc(c.UnknownFields(object), func(key string) bool { return known[key] != "" })
		}
	}
	known[corev1.LabelMetadataName] = namespace
	return known, isKnown
}

// ownerLabels returns those that kustomize-controller adds. The objects of a release have theirs already.
func ownerLabels(o *reconcile.Object) map[string]string {
	if o.By == nil || o.By.IsRelease() {
		return nil
	}
	return map[string]string{
		manifest.FluxPrefix + "name": o.By.ID.Name, manifest.FluxPrefix + "namespace": o.By.ID.Namespace,
	}
}

// podOf returns the Pod of a workload as the validating plugins see it.
func (c Cluster) podOf(w reconcile.Workload) *corev1.Pod {
	template := w.Template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.APIVersion = "v1"
	pod.Kind = "Pod"
	pod.Namespace = w.Key.Namespace
	pod.Name = w.Key.Name
	if !w.Key.IsCore("Pod") {
		pod.Labels = labels.Merge(pod.Labels, labels.Set{labelOfController[w.Key.Kind]: w.Key.Name})
	}
	if ptr.Deref(pod.Spec.AutomountServiceAccountToken, true) {
		mountToken(&pod.Spec)
	}
	var limits, requests corev1.ResourceList
	for _, item := range c.limitsIn(pod.Namespace, corev1.LimitTypeContainer) {
		limits = kubeapi.Overlay(item.Default, limits)
		requests = kubeapi.Overlay(item.DefaultRequest, requests)
	}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			own := &containers[i].Resources
			// A request that is left out equals the container's own limit, before any LimitRange is asked.
			own.Requests = kubeapi.Overlay(requests, own.Limits, own.Requests)
			own.Limits = kubeapi.Overlay(limits, own.Limits)
		}
	}
	return pod
}

// labelOfController holds one of the labels that each kind gives to its Pods.
var labelOfController = map[string]string{
	"Deployment": "pod-template-hash", "ReplicaSet": "pod-template-hash", "Job": "job-name", "CronJob": "job-name",
	"StatefulSet": "controller-revision-hash", "DaemonSet": "controller-revision-hash",
}

// mountToken does what the ServiceAccount plugin does, so that a policy finds volumes and mounts in every Pod.
func mountToken(spec *corev1.PodSpec) {
	const name = "kube-api-access"
	source := corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{}}
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	mount := corev1.VolumeMount{Name: name, ReadOnly: true, MountPath: "/var/run/secrets/kubernetes.io/serviceaccount"}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			containers[i].VolumeMounts = append(containers[i].VolumeMounts, mount)
		}
	}
}

// runningIn returns the workloads of a namespace that have Pods.
func (c Cluster) runningIn(namespace string) []reconcile.Workload {
	all := slices.Clone(c.WorkloadsIn(namespace))
	return slices.DeleteFunc(all, func(w reconcile.Workload) bool { return w.Replicas == 0 })
}

func containersOf(pod *corev1.Pod) []corev1.Container {
	return slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
}

func sortedNames(resources corev1.ResourceList) []corev1.ResourceName {
	return slices.Sorted(maps.Keys(resources))
}

// mentionsAny reports whether a text has one of some words.
func mentionsAny(text string, words []string) bool {
	parts := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(parts, word) || strings.ContainsAny(word, "./-_") && strings.Contains(text, word)
	})
}
