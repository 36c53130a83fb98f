package kubeapi

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Decode returns an object of a built-in kind as the API server holds it, with its defaults. It returns nil for any
// other kind, and for fields that do not fit their types.
func Decode(fields map[string]any) runtime.Object {
	apiVersion, _ := fields["apiVersion"].(string)
	kind, _ := fields["kind"].(string)
	typed := New(apiVersion, kind)
	if typed == nil {
		return nil
	}
	data, err := json.Marshal(fields)
	if err != nil || json.Unmarshal(data, typed) != nil {
		return nil
	}
	setDefaults(reflect.ValueOf(typed))
	return typed
}

// setDefaults fills in a value, and then all that it holds. The k8s.io/api module does not export the defaults.
func setDefaults(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			setDefaults(v.Elem())
		}
	case reflect.Slice:
		for i := 0; v.Type().Elem().Kind() == reflect.Struct && i < v.Len(); i++ {
			setDefaults(v.Index(i))
		}
	case reflect.Struct:
		pointer := v.Addr().Interface()
		defaultPod(pointer)
		defaultVolume(pointer)
		defaultWorkload(pointer)
		defaultOther(pointer)
		for field, value := range v.Fields() {
			if field.IsExported() {
				setDefaults(value)
			}
		}
	}
}

// fill gives a field its default if it is zero, and point does so if it is nil.
func fill[T comparable](field *T, value T) { *field = cmp.Or(*field, value) }
func point[T any](field **T, value T)      { *field = cmp.Or(*field, &value) }

func defaultPod(pointer any) {
	switch v := pointer.(type) {
	case *corev1.PodSpec:
		fill(&v.DNSPolicy, corev1.DNSClusterFirst)
		fill(&v.RestartPolicy, corev1.RestartPolicyAlways)
		fill(&v.SchedulerName, corev1.DefaultSchedulerName)
		fill(&v.ServiceAccountName, v.DeprecatedServiceAccount)
		v.DeprecatedServiceAccount = v.ServiceAccountName
		point(&v.SecurityContext, corev1.PodSecurityContext{})
		point(&v.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	case *corev1.Container:
		fill(&v.ImagePullPolicy, pullPolicyOf(v.Image))
		fill(&v.TerminationMessagePath, corev1.TerminationMessagePathDefault)
		fill(&v.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	case *corev1.ContainerPort:
		fill(&v.Protocol, corev1.ProtocolTCP)
	case *corev1.Probe:
		fill(&v.TimeoutSeconds, 1)
		fill(&v.PeriodSeconds, 10)
		fill(&v.SuccessThreshold, 1)
		fill(&v.FailureThreshold, 3)
	case *corev1.HTTPGetAction:
		fill(&v.Path, "/")
		fill(&v.Scheme, corev1.URISchemeHTTP)
	case *corev1.GRPCAction:
		point(&v.Service, "")
	case *corev1.ObjectFieldSelector:
		fill(&v.APIVersion, "v1")
	}
}

func pullPolicyOf(image string) corev1.PullPolicy {
	name, _, hasDigest := strings.Cut(image[strings.LastIndex(image, "/")+1:], "@")
	if _, tag, _ := strings.Cut(name, ":"); tag == "latest" || tag == "" && !hasDigest {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func defaultVolume(pointer any) {
	const mode = 0o644
	switch v := pointer.(type) {
	case *corev1.Volume:
		if v.VolumeSource == (corev1.VolumeSource{}) {
			v.EmptyDir = &corev1.EmptyDirVolumeSource{}
		}
	case *corev1.SecretVolumeSource:
		point(&v.DefaultMode, mode)
	case *corev1.ConfigMapVolumeSource:
		point(&v.DefaultMode, mode)
	case *corev1.DownwardAPIVolumeSource:
		point(&v.DefaultMode, mode)
	case *corev1.ProjectedVolumeSource:
		point(&v.DefaultMode, mode)
	case *corev1.ServiceAccountTokenProjection:
		point(&v.ExpirationSeconds, 3600)
	case *corev1.HostPathVolumeSource:
		point(&v.Type, corev1.HostPathUnset)
	case *corev1.PersistentVolumeClaimSpec:
		point(&v.VolumeMode, corev1.PersistentVolumeFilesystem)
	case *corev1.PersistentVolumeSpec:
		point(&v.VolumeMode, corev1.PersistentVolumeFilesystem)
		fill(&v.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
	case *storagev1.StorageClass:
		point(&v.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
		point(&v.VolumeBindingMode, storagev1.VolumeBindingImmediate)
	case *storagev1.CSIDriverSpec:
		point(&v.AttachRequired, true)
		if len(v.VolumeLifecycleModes) == 0 {
			v.VolumeLifecycleModes = []storagev1.VolumeLifecycleMode{storagev1.VolumeLifecyclePersistent}
		}
	}
}

func defaultWorkload(pointer any) {
	switch v := pointer.(type) {
	case *appsv1.DeploymentSpec:
		point(&v.Replicas, 1)
		point(&v.RevisionHistoryLimit, 10)
		point(&v.ProgressDeadlineSeconds, 600)
		fill(&v.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
		if v.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
			point(&v.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
			point(&v.Strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
			point(&v.Strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
		}
	case *appsv1.StatefulSetSpec:
		point(&v.Replicas, 1)
		point(&v.RevisionHistoryLimit, 10)
		fill(&v.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
		fill(&v.UpdateStrategy.Type, appsv1.RollingUpdateStatefulSetStrategyType)
	case *appsv1.DaemonSetSpec:
		point(&v.RevisionHistoryLimit, 10)
		fill(&v.UpdateStrategy.Type, appsv1.RollingUpdateDaemonSetStrategyType)
	case *appsv1.ReplicaSetSpec:
		point(&v.Replicas, 1)
	case *batchv1.Job:
		defaultJob(&v.Spec)
	case *batchv1.PodFailurePolicyOnPodConditionsPattern:
		fill(&v.Status, corev1.ConditionTrue)
	case *batchv1.CronJobSpec:
		fill(&v.ConcurrencyPolicy, batchv1.AllowConcurrent)
		point(&v.Suspend, false)
		point(&v.SuccessfulJobsHistoryLimit, 3)
		point(&v.FailedJobsHistoryLimit, 1)
	}
}

func defaultJob(spec *batchv1.JobSpec) {
	if spec.Parallelism == nil {
		point(&spec.Completions, 1)
	}
	point(&spec.Parallelism, 1)
	point(&spec.BackoffLimit, 6)
	point(&spec.CompletionMode, batchv1.NonIndexedCompletion)
	point(&spec.Suspend, false)
}

func defaultOther(pointer any) {
	switch v := pointer.(type) {
	case *corev1.ServiceSpec:
		fill(&v.Type, corev1.ServiceTypeClusterIP)
		fill(&v.SessionAffinity, corev1.ServiceAffinityNone)
		if v.Type == corev1.ServiceTypeNodePort || v.Type == corev1.ServiceTypeLoadBalancer {
			fill(&v.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
		}
	case *corev1.ServicePort:
		fill(&v.Protocol, corev1.ProtocolTCP)
		fill(&v.TargetPort, intstr.FromInt32(v.Port))
	case *corev1.Secret:
		defaultSecret(v)
	case *corev1.LimitRangeItem:
		if v.Type == corev1.LimitTypeContainer {
			v.Default = Overlay(v.Max, v.Default)
			v.DefaultRequest = Overlay(v.Min, v.Default, v.DefaultRequest)
		}
	case *rbacv1.RoleRef:
		fill(&v.APIGroup, rbacv1.GroupName)
	case *schedulingv1.PriorityClass:
		point(&v.PreemptionPolicy, corev1.PreemptLowerPriority)
	}
}

func defaultSecret(secret *corev1.Secret) {
	fill(&secret.Type, corev1.SecretTypeOpaque)
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, text := range secret.StringData {
		secret.Data[key] = []byte(text)
	}
	secret.StringData = nil
}

// Overlay returns the resources of all the lists. Of two amounts, the later one counts.
func Overlay(lists ...corev1.ResourceList) corev1.ResourceList {
	all := corev1.ResourceList{}
	for _, list := range lists {
		maps.Copy(all, list)
	}
	return all
}
