package kubeupdate

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"gitops-build/internal/manifest"
)

// rules holds what a list of fields cannot say, by kind and group.
var rules = map[string]func(*update){
	"Deployment.apps":       typed(deployment),
	"StatefulSet.apps":      typed(statefulSet),
	"Job.batch":             typed(job),
	"Pod":                   typed(pod),
	"Service":               typed(service),
	"PersistentVolumeClaim": typed(claim),
	"PersistentVolume":      typed(volume),

	"CustomResourceDefinition.apiextensions.k8s.io": typed(definition),
}

// typed skips a rule for an older version of its kind, which has another type.
func typed[T runtime.Object](rule func(u *update, before, after T)) func(*update) {
	return func(u *update) {
		if before, fits := u.stored.before.(T); fits {
			rule(u, before, u.stored.after.(T))
		}
	}
}

func deployment(u *update, before, after *appsv1.Deployment) {
	if before.Spec.Strategy.RollingUpdate != nil && after.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		u.refuseLeftoverRollingUpdate("spec.strategy", "Recreate", "maxSurge: 25%, maxUnavailable: 25%")
	}
}

// refuseLeftoverRollingUpdate refuses a strategy that allows no rollingUpdate, if the API server has filled that in.
// Flux removes only the fields that it has set itself.
func (u *update) refuseLeftoverRollingUpdate(field, strategy, defaults string) {
	if manifest.Get(u.written.before, append(strings.Split(field, "."), "rollingUpdate")...) != nil {
		return
	}
	u.refusals = append(u.refusals, Refusal{
		Field: field, NeedsServerSideApply: true,
		Text: fmt.Sprintf("changes %s to %s, while the live object keeps its default rollingUpdate", field, strategy),
		Fix: fmt.Sprintf("first merge a change that sets %s.rollingUpdate to {%s}, so that Flux owns it; "+
			"then set the type and remove that block", field, defaults),
	})
}

func statefulSet(u *update, before, after *appsv1.StatefulSet) {
	for _, set := range []*appsv1.StatefulSet{before, after} {
		for i := range set.Spec.VolumeClaimTemplates {
			set.Spec.VolumeClaimTemplates[i].TypeMeta = metav1.TypeMeta{}
			set.Spec.VolumeClaimTemplates[i].Status = corev1.PersistentVolumeClaimStatus{}
		}
	}
	u.keep("spec.volumeClaimTemplates")
	// The API server fills in rollingUpdate only along with the type.
	hadDefault := manifest.Get(u.written.before, "spec", "updateStrategy", "type") == nil
	if hadDefault && after.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		u.refuseLeftoverRollingUpdate("spec.updateStrategy", "OnDelete", "partition: 0")
	}
}

func job(u *update, before, after *batchv1.Job) {
	// A Job that has never run may still be sent to other nodes.
	if *before.Spec.Suspend {
		old := &before.Spec.Template
		now := after.Spec.Template
		old.Labels = now.Labels
		old.Annotations = now.Annotations
		old.Spec.NodeSelector = now.Spec.NodeSelector
		old.Spec.Tolerations = now.Spec.Tolerations
		old.Spec.SchedulingGates = now.Spec.SchedulingGates
		old.Spec.Affinity = now.Spec.Affinity
	}
	u.keep("spec.template")
	isElastic := *after.Spec.CompletionMode == batchv1.IndexedCompletion &&
		equality.Semantic.DeepEqual(after.Spec.Completions, after.Spec.Parallelism)
	wrote := func(version manifest.Map, field string) bool { return manifest.Get(version, "spec", field) != nil }
	// The default of 1 is given only along with that of parallelism, and a default stays on the live object.
	getsDefaults := wrote(u.written.before, "parallelism") && !wrote(u.written.after, "parallelism")
	switch {
	case isElastic:
	case wrote(u.written.after, "completions"), wrote(u.written.before, "completions") && getsDefaults:
		u.keep("spec.completions")
	case wrote(u.written.before, "completions"):
		u.refuseChange("spec.completions")
	}
}

func pod(u *update, before, after *corev1.Pod) {
	for _, p := range []*corev1.Pod{before, after} {
		for _, containers := range [][]corev1.Container{p.Spec.InitContainers, p.Spec.Containers} {
			for i := range containers {
				containers[i].Image = ""
				// Its default follows the image, and the live Pod keeps the one that it has.
				containers[i].ImagePullPolicy = ""
			}
		}
		p.Spec.ActiveDeadlineSeconds = nil
		p.Spec.SchedulingGates = nil
		p.Spec.Tolerations = nil
	}
	u.keep("spec")
}

func service(u *update, before, after *corev1.Service) {
	old := before.Spec
	now := after.Spec
	if old.Type == corev1.ServiceTypeExternalName || now.Type == corev1.ServiceTypeExternalName {
		return
	}
	// An address that is left out stays, and one that is written out may be the one that the Service was given.
	if old.ClusterIP != "" && now.ClusterIP != "" || now.ClusterIP == corev1.ClusterIPNone {
		u.keep("spec.clusterIP")
	}
	if old.ClusterIP == corev1.ClusterIPNone && now.ClusterIP == "" && now.Type != corev1.ServiceTypeClusterIP {
		u.refuseChange("spec.clusterIP")
	}
	if len(old.IPFamilies) > 0 && len(now.IPFamilies) > 0 && old.IPFamilies[0] != now.IPFamilies[0] &&
		now.ClusterIP != corev1.ClusterIPNone {
		u.refuseChange("spec.ipFamilies")
	}
	if old.Type == corev1.ServiceTypeLoadBalancer && now.Type == corev1.ServiceTypeLoadBalancer {
		u.keep("spec.loadBalancerClass")
	}
	if old.HealthCheckNodePort != 0 && now.HealthCheckNodePort != 0 {
		u.keep("spec.healthCheckNodePort")
	}
}

func claim(u *update, before, after *corev1.PersistentVolumeClaim) {
	u.keepIfSet("spec.storageClassName", "spec.volumeName")
	// If only one of the two fields was written, the other stays on the live object and brings it back.
	isRestored := sourceOf(after.Spec) == "" && (before.Spec.DataSource == nil || before.Spec.DataSourceRef == nil)
	if sourceOf(before.Spec) != sourceOf(after.Spec) && !isRestored {
		u.refuseChange("spec.dataSource")
	}
	old := before.Spec.Resources.Requests.Storage()
	now := after.Spec.Resources.Requests.Storage()
	if now.Cmp(*old) < 0 && !now.IsZero() {
		u.refusals = append(u.refusals, Refusal{
			Field: "spec.resources.requests.storage",
			Text:  "asks for less storage than it has, and a claim cannot shrink",
		})
	}
}

// sourceOf names what a claim is filled from. The API server copies each of the two fields to the other.
func sourceOf(spec corev1.PersistentVolumeClaimSpec) string {
	switch {
	case spec.DataSourceRef != nil:
		return spec.DataSourceRef.Kind + "/" + spec.DataSourceRef.Name
	case spec.DataSource != nil:
		return spec.DataSource.Kind + "/" + spec.DataSource.Name
	}
	return ""
}

func volume(u *update, before, after *corev1.PersistentVolume) {
	u.keepIfSet("spec.nodeAffinity")
	old := before.Spec.PersistentVolumeSource
	now := after.Spec.PersistentVolumeSource
	if old.CSI != nil && now.CSI != nil && old.CSI.ControllerExpandSecretRef == nil {
		now.CSI.ControllerExpandSecretRef = nil
	}
	for field, value := range reflect.ValueOf(old).Fields() {
		if !equality.Semantic.DeepEqual(value.Interface(), reflect.ValueOf(now).FieldByIndex(field.Index).Interface()) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			u.refuseChange("spec." + name)
		}
	}
}

func definition(u *update, before, after *apiextensionsv1.CustomResourceDefinition) {
	for _, old := range before.Spec.Versions {
		isKept := func(now apiextensionsv1.CustomResourceDefinitionVersion) bool { return now.Name == old.Name }
		if old.Storage && !slices.ContainsFunc(after.Spec.Versions, isKept) {
			u.refusals = append(u.refusals, Refusal{
				Field: "spec.versions",
				Text:  fmt.Sprintf("drops the version %s, in which its objects are stored", old.Name),
				Fix: "keep the version, with storage: false, until its objects are migrated " +
					"and it has left status.storedVersions",
			})
		}
	}
}
