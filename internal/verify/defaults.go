package verify

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
)

// defaults gives the value that the API server fills in, or acts on, for a field that is left out. A field is known by its Go type.
var defaults = map[string]string{
	"Container.terminationMessagePath": "/dev/termination-log", "Container.terminationMessagePolicy": "File", "ContainerPort.protocol": "TCP",
	"Probe.timeoutSeconds": "1", "Probe.periodSeconds": "10", "Probe.successThreshold": "1", "Probe.failureThreshold": "3",
	"HTTPGetAction.scheme": "HTTP", "HTTPGetAction.path": "/", "GRPCAction.service": "",
	"ObjectFieldSelector.apiVersion": "v1", "ResourceFieldSelector.divisor": "1",
	"SecurityContext.privileged": "false", "SecurityContext.readOnlyRootFilesystem": "false", "SecurityContext.procMount": "Default",
	"VolumeMount.mountPropagation": "None", "Toleration.operator": "Equal",

	"PodSpec.restartPolicy": "Always", "PodSpec.dnsPolicy": "ClusterFirst", "PodSpec.schedulerName": "default-scheduler", "PodSpec.serviceAccountName": "default",
	"PodSpec.terminationGracePeriodSeconds": "30", "PodSpec.enableServiceLinks": "true", "PodSpec.shareProcessNamespace": "false", "PodSpec.hostUsers": "true",
	"PodSecurityContext.runAsNonRoot": "false", "PodSecurityContext.fsGroupChangePolicy": "Always",
	"ConfigMapVolumeSource.defaultMode": "420", "SecretVolumeSource.defaultMode": "420", "ProjectedVolumeSource.defaultMode": "420",
	"DownwardAPIVolumeSource.defaultMode": "420", "HostPathVolumeSource.type": "", "ServiceAccountTokenProjection.expirationSeconds": "3600",

	"DeploymentSpec.replicas": "1", "DeploymentSpec.revisionHistoryLimit": "10", "DeploymentSpec.progressDeadlineSeconds": "600",
	"DeploymentStrategy.type": "RollingUpdate", "RollingUpdateDeployment.maxSurge": "25%", "RollingUpdateDeployment.maxUnavailable": "25%",
	"StatefulSetSpec.replicas": "1", "StatefulSetSpec.revisionHistoryLimit": "10", "StatefulSetSpec.podManagementPolicy": "OrderedReady",
	"StatefulSetUpdateStrategy.type": "RollingUpdate", "RollingUpdateStatefulSetStrategy.partition": "0",
	"StatefulSetPersistentVolumeClaimRetentionPolicy.whenDeleted": "Retain", "StatefulSetPersistentVolumeClaimRetentionPolicy.whenScaled": "Retain",
	"DaemonSetSpec.revisionHistoryLimit": "10", "DaemonSetUpdateStrategy.type": "RollingUpdate",
	"RollingUpdateDaemonSet.maxUnavailable": "1", "RollingUpdateDaemonSet.maxSurge": "0", "ReplicaSetSpec.replicas": "1",
	"JobSpec.parallelism": "1", "JobSpec.backoffLimit": "6", "JobSpec.completionMode": "NonIndexed", "JobSpec.suspend": "false", "JobSpec.manualSelector": "false",
	"CronJobSpec.concurrencyPolicy": "Allow", "CronJobSpec.suspend": "false", "CronJobSpec.successfulJobsHistoryLimit": "3", "CronJobSpec.failedJobsHistoryLimit": "1",
	"HorizontalPodAutoscalerSpec.minReplicas": "1",

	"ServiceSpec.type": "ClusterIP", "ServiceSpec.sessionAffinity": "None", "ServiceSpec.internalTrafficPolicy": "Cluster", "ServiceSpec.externalTrafficPolicy": "Cluster",
	"ServiceSpec.ipFamilyPolicy": "SingleStack", "ServiceSpec.allocateLoadBalancerNodePorts": "true",
	"ServicePort.protocol": "TCP", "EndpointPort.protocol": "TCP", "NetworkPolicyPort.protocol": "TCP",
	"Secret.type": "Opaque", "Secret.immutable": "false", "ConfigMap.immutable": "false", "ServiceAccount.automountServiceAccountToken": "true",
	"PersistentVolumeClaimSpec.volumeMode": "Filesystem", "PersistentVolumeSpec.volumeMode": "Filesystem", "PersistentVolumeSpec.persistentVolumeReclaimPolicy": "Retain",
	"StorageClass.reclaimPolicy": "Delete", "StorageClass.volumeBindingMode": "Immediate", "StorageClass.allowVolumeExpansion": "false",
	"PriorityClass.preemptionPolicy": "PreemptLowerPriority", "RoleRef.apiGroup": rbacGroup,

	"ValidatingWebhook.failurePolicy": "Fail", "ValidatingWebhook.matchPolicy": "Equivalent", "ValidatingWebhook.timeoutSeconds": "10",
	"MutatingWebhook.failurePolicy": "Fail", "MutatingWebhook.matchPolicy": "Equivalent", "MutatingWebhook.timeoutSeconds": "10",
	"MutatingWebhook.reinvocationPolicy": "Never", "RuleWithOperations.scope": "*", "NamedRuleWithOperations.scope": "*", "ServiceReference.port": "443",
	"ValidatingAdmissionPolicySpec.failurePolicy": "Fail", "MatchResources.matchPolicy": "Equivalent", "CustomResourceConversion.strategy": "None",
}

// defaultOf returns the default of a field of a Go type. Some depend on the fields beside it.
func defaultOf(owner, key string, beside manifest.Map) (value string, hasDefault bool) {
	switch name := owner + "." + key; {
	case key == "optional":
		return "false", true
	case name == "Container.imagePullPolicy":
		if image := path.Base(manifest.GetString(beside, "image")); !strings.Contains(image, ":") || strings.Contains(image+"@", ":latest@") {
			return "Always", true
		}
		return "IfNotPresent", true
	case name == "ServicePort.targetPort":
		return fmt.Sprint(beside["port"]), true
	case name == "JobSpec.completions":
		return "1", beside["parallelism"] == nil
	case name == "NetworkPolicySpec.policyTypes" && len(manifest.GetList(beside, "egress")) > 0:
		return "[Ingress Egress]", true
	case name == "NetworkPolicySpec.policyTypes":
		return "[Ingress]", true
	case name == "Subject.apiGroup":
		return rbacGroup, beside["kind"] != "ServiceAccount"
	case name == "CustomResourceDefinitionNames.listKind":
		return manifest.GetString(beside, "kind") + "List", true
	case name == "CustomResourceDefinitionNames.singular":
		return strings.ToLower(manifest.GetString(beside, "kind")), true
	}
	value, hasDefault = defaults[owner+"."+key]
	return value, hasDefault
}

// sameWhenEmpty lists the optional fields of built-in kinds in which {} means the same as leaving the field out. In the others it
// switches something on, as in subresources.status, or selects everything, as in a budget's selector.
var sameWhenEmpty = []string{
	"securityContext", "capabilities", "seLinuxOptions", "windowsOptions", "lifecycle", "dnsConfig", "rollingUpdate", "persistentVolumeClaimRetentionPolicy",
	"affinity", "nodeAffinity", "podAffinity", "podAntiAffinity", "resources", "behavior", "conversion", "subresources", "objectSelector",
}

// sameWhenEmptyInCustom is the same for custom resources, where we know only the names that they borrow.
var sameWhenEmptyInCustom = []string{"metadata", "labels", "annotations", "matchLabels", "resources", "limits", "requests", "nodeSelector", "affinity", "status"}

// place is where a value stands in an object's Go type. Where there is no such type, both fields are nil.
type place struct {
	// own is the type of the value, and owner that of the struct or map which holds it.
	own, owner reflect.Type
}

func placeOf(fields manifest.Map) place {
	return place{own: reflect.TypeOf(kubeapi.New(manifest.GetString(fields, "apiVersion"), manifest.GetString(fields, "kind")))}
}

func (p place) kind() reflect.Type {
	if p.own != nil && p.own.Kind() == reflect.Pointer {
		return p.own.Elem()
	}
	return p.own
}

// in returns the place of a mapping's value, or of a list's items.
func (p place) in(key string) place {
	switch t := p.kind(); {
	case t == nil:
	case t.Kind() == reflect.Map || t.Kind() == reflect.Slice:
		return place{t.Elem(), t}
	case t.Kind() == reflect.Struct && t.Name() != "JSONSchemaProps" && kubeapi.FieldsOf(t)[key].Type != nil:
		return place{kubeapi.FieldsOf(t)[key].Type, t}
	}
	return place{}
}

// isAsIfAbsent reports whether a field means the same as leaving it out of beside. For a mapping, that is so far as its fields do.
func (p place) isAsIfAbsent(at manifest.Path, value any, beside manifest.Map) bool {
	key := at.Last()
	_, isMapping := value.(manifest.Map)
	list, isList := value.([]any)
	switch {
	case p.owner == nil && strings.HasPrefix(at.Shape(), "spec.values."):
		// An empty value of a HelmRelease replaces the chart's default.
		return false
	case p.owner == nil && len(at) > 1 && slices.Contains([]string{"labels", "matchLabels", "annotations"}, at[len(at)-2].Key):
		return false
	case p.owner == nil && isMapping:
		return slices.Contains(sameWhenEmptyInCustom, key) && !slices.Contains(at, manifest.Key(manifest.SchemaKey))
	case p.owner == nil:
		isEmpty := isList && len(list) == 0 || value == "" && key != "storageClassName" && key != "group"
		return value == nil || isEmpty && key != "default"
	case p.owner.Kind() == reflect.Map:
		return false
	case value == nil:
		return true
	case isMapping:
		isWebhook := strings.HasSuffix(p.owner.Name(), "Webhook") || p.owner.Name() == "MatchResources"
		return p.own.Kind() != reflect.Pointer || slices.Contains(sameWhenEmpty, key) || key == "namespaceSelector" && isWebhook || key == "emptyDir" && len(beside) == 1
	}
	if usual, hasDefault := defaultOf(p.owner.Name(), key, beside); hasDefault && usual == fmt.Sprint(value) {
		return true
	}
	// Go cannot tell a zero from a field that is left out, unless the field is a pointer.
	return isList && len(list) == 0 || p.own.Kind() != reflect.Pointer && reflect.ValueOf(value).IsZero()
}
