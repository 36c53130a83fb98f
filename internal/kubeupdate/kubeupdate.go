// Package kubeupdate tells which changes to an object of a built-in kind the API server refuses. As that does, it
// compares the two versions after their defaults are filled in.
package kubeupdate

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"

	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
)

// Refusal is one reason why an object cannot be changed in place.
type Refusal struct {
	// Field is the path of the field, with dots and without list indexes.
	Field string
	// Text completes a sentence that starts with the object.
	Text string
	// Fix is "" if the object must be replaced.
	Fix string
	// NeedsServerSideApply is true if the refusal comes from a default that only server-side apply leaves in place.
	NeedsServerSideApply bool
}

// Refusals compares two versions of an object, as they are applied.
func Refusals(before, after manifest.Map) []Refusal {
	id := manifest.IDOf(after)
	kind := strings.TrimSuffix(id.Kind+"."+id.Group, ".")
	fields := immutableFields[kind]
	if before["immutable"] == true && (id.IsCore("ConfigMap") || id.IsCore("Secret")) {
		fields = slices.Concat(fields, []string{"data", "binaryData", "immutable"})
	}
	rule := rules[kind]
	if len(fields) == 0 && rule == nil {
		return nil
	}
	u := &update{written: versions[manifest.Map]{before, after}}
	u.stored = versions[runtime.Object]{kubeapi.Decode(before), kubeapi.Decode(after)}
	// A variable of Flux or ciphertext may stand where the type has a number or base64.
	if u.stored.before == nil || u.stored.after == nil || before["apiVersion"] != after["apiVersion"] {
		u.stored = versions[runtime.Object]{}
		rule = nil
		fields = slices.Concat(fields, untypedFields[kind])
		if before["immutable"] == true {
			fields = append(fields, "stringData")
		}
	}
	u.keep(fields...)
	if rule != nil {
		rule(u)
	}
	return u.refusals
}

// immutableFields lists, by kind and group, the fields that never change. The others that do not are in rules.
var immutableFields = map[string][]string{
	"Deployment.apps":  {"spec.selector"},
	"DaemonSet.apps":   {"spec.selector"},
	"ReplicaSet.apps":  {"spec.selector"},
	"StatefulSet.apps": {"spec.selector", "spec.serviceName", "spec.podManagementPolicy"},
	"Job.batch": {
		"spec.selector", "spec.completionMode", "spec.podFailurePolicy", "spec.successPolicy",
		"spec.backoffLimitPerIndex", "spec.managedBy",
	},
	"PersistentVolumeClaim": {
		"spec.accessModes", "spec.volumeMode", "spec.selector", "spec.resources.limits",
	},
	"PersistentVolume":                      {"spec.volumeMode"},
	"ResourceQuota":                         {"spec.scopes"},
	"Secret":                                {"type"},
	"RoleBinding.rbac.authorization.k8s.io": {"roleRef"},
	"ClusterRoleBinding.rbac.authorization.k8s.io": {"roleRef"},
	"StorageClass.storage.k8s.io":                  {"provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"},
	"CSIDriver.storage.k8s.io":                     {"spec.attachRequired", "spec.volumeLifecycleModes"},
	"VolumeAttributesClass.storage.k8s.io":         {"driverName", "parameters"},
	"PriorityClass.scheduling.k8s.io":              {"value", "preemptionPolicy"},
	"IngressClass.networking.k8s.io":               {"spec.controller"},
	"RuntimeClass.node.k8s.io":                     {"handler"},
	"EndpointSlice.discovery.k8s.io":               {"addressType"},

	"CustomResourceDefinition.apiextensions.k8s.io": {"spec.scope", "spec.names.kind"},
}

// untypedFields stands in for the rules, for an object that does not fit its type.
var untypedFields = map[string][]string{
	"StatefulSet.apps":      {"spec.volumeClaimTemplates"},
	"Job.batch":             {"spec.template"},
	"PersistentVolumeClaim": {"spec.storageClassName"},
}

type versions[T any] struct{ before, after T }

// update is the work on one object.
type update struct {
	// written holds the versions as they are applied, and stored the same with their types and defaults, if they fit.
	written  versions[manifest.Map]
	stored   versions[runtime.Object]
	refusals []Refusal
}

// keep refuses a change to any of some fields.
func (u *update) keep(fields ...string) {
	for _, field := range fields {
		if u.changes(field) {
			u.refuseChange(field)
		}
	}
}

// keepIfSet is keep for fields that the cluster fills in if they are left out. The new value may be just that one.
func (u *update) keepIfSet(fields ...string) {
	for _, field := range fields {
		if manifest.Get(u.written.before, strings.Split(field, ".")...) != nil {
			u.keep(field)
		}
	}
}

func (u *update) refuseChange(field string) {
	text := fmt.Sprintf("changes %s, which cannot be changed in place", field)
	u.refusals = append(u.refusals, Refusal{Field: field, Text: text})
}

func (u *update) changes(field string) bool {
	steps := strings.Split(field, ".")
	if u.stored.before == nil {
		return !reflect.DeepEqual(manifest.Get(u.written.before, steps...), manifest.Get(u.written.after, steps...))
	}
	return !equality.Semantic.DeepEqual(valueAt(u.stored.before, steps), valueAt(u.stored.after, steps))
}

// valueAt returns a field of a typed object by its JSON names, or nil if the type has none.
func valueAt(object runtime.Object, steps []string) any {
	value := reflect.ValueOf(object)
	for _, step := range steps {
		if value = fieldOf(reflect.Indirect(value), step); !value.IsValid() {
			return nil
		}
	}
	return value.Interface()
}

func fieldOf(parent reflect.Value, name string) reflect.Value {
	for field, value := range parent.Fields() {
		if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag == name {
			return value
		}
	}
	return reflect.Value{}
}
