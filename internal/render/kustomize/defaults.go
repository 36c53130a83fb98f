package kustomize

import (
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// This file holds kustomize's default field specs, which its library keeps
// private. A test fails when the library's differ.

// typeOf reads "Kind", "group/Kind" or "group/version/Kind". "*" is any type.
func typeOf(text string) resid.Gvk {
	parts := strings.Split(strings.TrimPrefix(text, "*"), "/")
	gvk := resid.Gvk{Kind: parts[len(parts)-1]}
	if len(parts) > 1 {
		gvk.Group = parts[0]
	}
	if len(parts) > 2 {
		gvk.Version = parts[1]
	}
	return gvk
}

// fields returns a spec for each path, after prefix, in each of the types. Both lists are separated by spaces.
func fields(kinds, prefix, paths string) types.FsSlice {
	var specs types.FsSlice
	for kind := range strings.FieldsSeq(kinds) {
		for path := range strings.FieldsSeq(paths) {
			specs = append(specs, types.FieldSpec{Gvk: typeOf(kind), Path: prefix + path})
		}
	}
	return specs
}

// created is fields for paths that are created if they are missing.
func created(kinds, paths string) types.FsSlice {
	specs := fields(kinds, "", paths)
	for i := range specs {
		specs[i].CreateIfNotPresent = true
	}
	return specs
}

// The places of a Pod's spec.
const (
	inTemplate = "spec/template/spec/"
	inCronJob  = "spec/jobTemplate/spec/template/spec/"
)

const (
	rbac      = "rbac.authorization.k8s.io/"
	admission = "admissionregistration.k8s.io/"
)

// inContainers returns each path in both containers and initContainers.
func inContainers(paths string) string {
	var all []string
	for path := range strings.FieldsSeq(paths) {
		all = append(all, "containers/"+path, "initContainers/"+path)
	}
	return strings.Join(all, " ")
}

// ofTemplates returns the labels or annotations of an object and of its templates.
func ofTemplates(field, statefulSet string) types.FsSlice {
	return slices.Concat(
		created("*", "metadata/"+field),
		created("/v1/ReplicationController Deployment ReplicaSet DaemonSet batch/Job "+statefulSet, "spec/template/metadata/"+field),
		created("batch/CronJob", "spec/jobTemplate/metadata/"+field+" spec/jobTemplate/spec/template/metadata/"+field),
	)
}

var defaultFieldSpecs = sync.OnceValue(func() *fieldSpecs {
	claimLabels := created("apps/StatefulSet", "spec/volumeClaimTemplates[]/metadata/labels")
	specs := &fieldSpecs{
		NamePrefix: fields("*", "", "metadata/name"),
		NameSuffix: fields("*", "", "metadata/name"),
		Namespace: slices.Concat(
			created("Namespace", "metadata/name"),
			created("apiregistration.k8s.io/APIService", "spec/service/namespace"),
			fields("apiextensions.k8s.io/CustomResourceDefinition", "", "spec/conversion/webhook/clientConfig/service/namespace"),
		),
		CommonLabels:              slices.Concat(defaultSelectors(), ofTemplates("labels", "apps/StatefulSet"), claimLabels),
		TemplateLabels:            ofTemplates("labels", "apps/StatefulSet"),
		VolumeClaimTemplateLabels: claimLabels,
		CommonAnnotations:         ofTemplates("annotations", "StatefulSet"),
		VarReference:              defaultVarReferences(),
		Images: created("*", `spec/containers[]/image spec/initContainers[]/image spec/volumes[]/image/reference
			spec/template/spec/containers[]/image spec/template/spec/initContainers[]/image spec/template/spec/volumes[]/image/reference
			spec/jobTemplate/spec/template/spec/volumes[]/image/reference`),
		Replicas:      created("Deployment ReplicationController ReplicaSet StatefulSet", "spec/replicas"),
		NameReference: defaultNameReferences(),
	}
	specs.sort()
	return specs
})

func defaultSelectors() types.FsSlice {
	const terms = `preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm/labelSelector/matchLabels
		requiredDuringSchedulingIgnoredDuringExecution/labelSelector/matchLabels`
	return slices.Concat(
		created("/v1/Service /v1/ReplicationController", "spec/selector"),
		created("Deployment ReplicaSet DaemonSet apps/StatefulSet", "spec/selector/matchLabels"),
		fields("apps/Deployment apps/StatefulSet", inTemplate+"affinity/podAffinity/", terms),
		fields("apps/Deployment apps/StatefulSet", inTemplate+"affinity/podAntiAffinity/", terms),
		fields("apps/Deployment apps/StatefulSet", inTemplate, "topologySpreadConstraints/labelSelector/matchLabels"),
		fields("batch/Job policy/PodDisruptionBudget", "", "spec/selector/matchLabels"),
		fields("batch/CronJob", "", "spec/jobTemplate/spec/selector/matchLabels"),
		fields("networking.k8s.io/NetworkPolicy", "spec/", "podSelector/matchLabels ingress/from/podSelector/matchLabels egress/to/podSelector/matchLabels"),
	)
}

func defaultVarReferences() types.FsSlice {
	containers := inContainers("args command env/value volumeMounts/mountPath")
	return slices.Concat(
		fields("Pod", "spec/", containers+" volumes/nfs/server"),
		fields("DaemonSet Deployment Job ReplicaSet", inTemplate, containers+" volumes/nfs/server"),
		fields("StatefulSet", inTemplate, containers),
		fields("StatefulSet", "", "spec/volumeClaimTemplates/spec/nfs/server"),
		fields("CronJob", inCronJob, containers),
		fields("CronJob", "", "spec/jobTemplate/spec/template/volumes/nfs/server"),
		fields("Deployment", "", "spec/template/metadata/annotations"),
		fields("Ingress", "spec/", "rules/host tls/hosts tls/secretName"),
		fields("Service", "spec/ports/", "port targetPort"),
		fields("PersistentVolume", "", "spec/nfs/server"),
		fields("*", "metadata/", "labels annotations"),
	)
}

func defaultNameReferences() []nameReference {
	to := func(kind string, referrers ...types.FsSlice) nameReference {
		return nameReference{Gvk: typeOf(kind), Referrers: slices.Concat(referrers...)}
	}
	// Kustomize knows two slightly different sets of the kinds that hold a Pod.
	mounted := func(paths string) types.FsSlice {
		return slices.Concat(fields("/v1/Pod", "spec/", paths), fields("PodTemplate", "template/spec/", paths),
			fields("Deployment ReplicaSet DaemonSet StatefulSet Job", inTemplate, paths), fields("CronJob", inCronJob, paths))
	}
	used := func(path string) types.FsSlice {
		return slices.Concat(fields("Pod", "spec/", path),
			fields("Deployment ReplicationController DaemonSet StatefulSet Job", inTemplate, path), fields("CronJob", inCronJob, path))
	}
	scaled := fields("HorizontalPodAutoscaler", "", "spec/scaleTargetRef/name")
	return []nameReference{
		to("Deployment", scaled), to("ReplicationController", scaled), to("ReplicaSet", scaled), to("StatefulSet", scaled),
		to("/v1/ConfigMap",
			mounted(inContainers("env/valueFrom/configMapKeyRef/name envFrom/configMapRef/name")+" volumes/configMap/name volumes/projected/sources/configMap/name"),
			fields("Node", "", "spec/configSource/configMap"),
			fields("Role ClusterRole", "", "rules/resourceNames"),
			fields("Ingress", "metadata/annotations/", `nginx.ingress.kubernetes.io\/fastcgi-params-configmap`)),
		to("/v1/Secret",
			mounted(inContainers("env/valueFrom/secretKeyRef/name envFrom/secretRef/name")+" volumes/secret/secretName volumes/projected/sources/secret/name imagePullSecrets/name"),
			// The library lists this path twice.
			fields("Ingress", "", "spec/tls/secretName spec/tls/secretName"),
			fields("Ingress", "metadata/annotations/", `ingress.kubernetes.io\/auth-secret nginx.ingress.kubernetes.io\/auth-secret nginx.ingress.kubernetes.io\/auth-tls-secret`),
			fields("ServiceAccount", "", "imagePullSecrets/name"),
			fields("StorageClass", "parameters/", "secretName adminSecretName userSecretName secretRef"),
			fields("Role ClusterRole", "", "rules/resourceNames"),
			fields("serving.knative.dev/v1/Service", inTemplate, "containers/env/valueFrom/secretKeyRef/name"),
			fields("PersistentVolume", "", "spec/azureFile/secretName")),
		to("/v1/Service",
			fields("apps/StatefulSet", "", "spec/serviceName"),
			fields("Ingress", "spec/", "rules/http/paths/backend/serviceName backend/serviceName rules/http/paths/backend/service/name defaultBackend/service/name"),
			fields("apiregistration.k8s.io/APIService", "", "spec/service/name"),
			fields(admission+"ValidatingWebhookConfiguration "+admission+"MutatingWebhookConfiguration", "", "webhooks/clientConfig/service")),
		to(rbac+"Role", fields(rbac+"RoleBinding", "", "roleRef/name")),
		to(rbac+"ClusterRole", fields(rbac+"RoleBinding "+rbac+"ClusterRoleBinding", "", "roleRef/name")),
		to("/v1/ServiceAccount", fields(rbac+"RoleBinding "+rbac+"ClusterRoleBinding", "", "subjects"), used("serviceAccountName")),
		to("/v1/PersistentVolumeClaim", used("volumes/persistentVolumeClaim/claimName")),
		to("/v1/PersistentVolume", fields("PersistentVolumeClaim", "", "spec/volumeName"), fields("ClusterRole", "", "rules/resourceNames")),
		to("storage.k8s.io/v1/StorageClass",
			fields("PersistentVolume PersistentVolumeClaim", "", "spec/storageClassName"),
			fields("StatefulSet", "", "spec/volumeClaimTemplates/spec/storageClassName")),
		to("scheduling.k8s.io/v1/PriorityClass", used("priorityClassName")),
		// The library has a version in this group, so the entry matches no object.
		{Gvk: resid.Gvk{Group: "networking.k8s.io/v1", Version: "v1", Kind: "IngressClass"}, Referrers: fields("Ingress", "", "spec/ingressClassName")},
		to(admission+"ValidatingAdmissionPolicy", fields(admission+"ValidatingAdmissionPolicyBinding", "", "spec/policyName")),
	}
}
