package reconcile

import (
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
)

// Workload is an object of a built-in kind that starts Pods.
type Workload struct {
	*Object
	Template *corev1.PodTemplateSpec
	// Replicas is the least number of Pods that run at once. A DaemonSet counts as one, and so does a Job.
	Replicas int32
	// IsJob is true if its Pods end.
	IsJob bool
}

var workloadKinds = []manifest.ID{
	{Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "DaemonSet"},
	{Group: "apps", Kind: "ReplicaSet"}, {Group: "batch", Kind: "Job"}, {Group: "batch", Kind: "CronJob"},
	{Kind: "Pod"},
}

type podLabel struct{ namespace, key, value string }

// WorkloadsIn returns the objects that start Pods in a namespace, also those that are scaled to zero.
func (m *Model) WorkloadsIn(namespace string) []Workload {
	all, isKnown := m.workloads[namespace]
	if isKnown {
		return all
	}
	objects := m.In(namespace)
	// Parsing takes nearly all the time, and each object keeps its own result.
	memo.Each(len(objects), func(i int) {
		if objects[i].IsWorkload() {
			objects[i].Typed()
		}
	})
	for _, o := range objects {
		if w, fits := m.WorkloadOf(o); fits {
			all = append(all, w)
			for key, value := range w.Template.Labels {
				label := podLabel{namespace, key, value}
				m.labelled[label] = append(m.labelled[label], w)
			}
		}
	}
	m.workloads[namespace] = all
	return all
}

// IsWorkload reports whether the object is of a built-in kind that starts Pods.
func (o *Object) IsWorkload() bool { return slices.Contains(workloadKinds, o.Key.GroupKind()) }

// WorkloadOf returns false for an object of any other kind, and for one that does not fit its type. o may be nil.
func (m *Model) WorkloadOf(o *Object) (Workload, bool) {
	if o == nil || !o.IsWorkload() {
		return Workload{}, false
	}
	w := Workload{Object: o, Replicas: 1}
	switch v := o.Typed().(type) {
	case *appsv1.Deployment:
		w.Template = &v.Spec.Template
		w.Replicas = m.scaled(o, *v.Spec.Replicas)
	case *appsv1.StatefulSet:
		w.Template = &v.Spec.Template
		w.Replicas = m.scaled(o, *v.Spec.Replicas)
	case *appsv1.ReplicaSet:
		w.Template = &v.Spec.Template
		w.Replicas = *v.Spec.Replicas
	case *appsv1.DaemonSet:
		w.Template = &v.Spec.Template
	case *corev1.Pod:
		w.Template = &corev1.PodTemplateSpec{ObjectMeta: v.ObjectMeta, Spec: v.Spec}
		w.IsJob = v.Spec.RestartPolicy != corev1.RestartPolicyAlways
	case *batchv1.Job:
		w.setJob(&v.Spec.Template, *v.Spec.Suspend)
	case *batchv1.CronJob:
		w.setJob(&v.Spec.JobTemplate.Spec.Template, *v.Spec.Suspend)
	}
	return w, w.Template != nil
}

func (w *Workload) setJob(template *corev1.PodTemplateSpec, isSuspended bool) {
	w.Template = template
	w.IsJob = true
	if isSuspended {
		w.Replicas = 0
	}
}

// scaled returns the least number of replicas that an autoscaler allows, or else the given one.
func (m *Model) scaled(o *Object, replicas int32) int32 {
	if m.leastReplicas == nil {
		m.leastReplicas = map[manifest.ID]int32{}
		for _, autoscaler := range m.OfKind("autoscaling", "HorizontalPodAutoscaler") {
			target := manifest.GetMap(autoscaler.Spec(), "scaleTargetRef")
			id := targetOf(target)
			id.Namespace = autoscaler.Key.Namespace
			m.leastReplicas[id] = 1
			if least, err := strconv.ParseInt(fmt.Sprint(autoscaler.Spec()["minReplicas"]), 10, 32); err == nil {
				m.leastReplicas[id] = int32(least)
			}
		}
	}
	if least, isScaled := m.leastReplicas[o.Key]; isScaled && replicas > 0 {
		return least
	}
	return replicas
}

// Containers returns the init containers, and then the others.
func (w Workload) Containers() []corev1.Container {
	return slices.Concat(w.Template.Spec.InitContainers, w.Template.Spec.Containers)
}

// needs lists the objects without which its Pods do not start.
func (w Workload) needs() []manifest.ID {
	var ids []manifest.ID
	add := func(kind, name string, optional *bool) {
		if name != "" && !ptr.Deref(optional, false) {
			ids = append(ids, manifest.ID{Kind: kind, Namespace: w.Key.Namespace, Name: name})
		}
	}
	spec := w.Template.Spec
	// Kubernetes makes the default account by itself.
	add("ServiceAccount", spec.ServiceAccountName, new(spec.ServiceAccountName == "default"))
	if spec.PriorityClassName != "" {
		ids = append(ids, manifest.ID{Group: "scheduling.k8s.io", Kind: "PriorityClass", Name: spec.PriorityClassName})
	}
	for _, claim := range manifest.GetMaps(w.Spec(), "volumeClaimTemplates") {
		ids = append(ids, storageClass(manifest.GetString(claim, "spec", "storageClassName")))
	}
	for _, container := range w.Containers() {
		addContainerNeeds(container, add)
	}
	for _, volume := range spec.Volumes {
		addVolumeNeeds(volume, add)
	}
	return ids
}

func storageClass(name string) manifest.ID {
	return manifest.ID{Group: "storage.k8s.io", Kind: "StorageClass", Name: name}
}

type addNeed func(kind, name string, optional *bool)

func addContainerNeeds(container corev1.Container, add addNeed) {
	for _, source := range container.EnvFrom {
		if ref := source.ConfigMapRef; ref != nil {
			add("ConfigMap", ref.Name, ref.Optional)
		}
		if ref := source.SecretRef; ref != nil {
			add("Secret", ref.Name, ref.Optional)
		}
	}
	for _, variable := range container.Env {
		from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if ref := from.ConfigMapKeyRef; ref != nil {
			add("ConfigMap", ref.Name, ref.Optional)
		}
		if ref := from.SecretKeyRef; ref != nil {
			add("Secret", ref.Name, ref.Optional)
		}
	}
}

func addVolumeNeeds(volume corev1.Volume, add addNeed) {
	switch {
	case volume.ConfigMap != nil:
		add("ConfigMap", volume.ConfigMap.Name, volume.ConfigMap.Optional)
	case volume.Secret != nil:
		add("Secret", volume.Secret.SecretName, volume.Secret.Optional)
	case volume.PersistentVolumeClaim != nil:
		add("PersistentVolumeClaim", volume.PersistentVolumeClaim.ClaimName, nil)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if ref := source.ConfigMap; ref != nil {
				add("ConfigMap", ref.Name, ref.Optional)
			}
			if ref := source.Secret; ref != nil {
				add("Secret", ref.Name, ref.Optional)
			}
		}
	}
}
