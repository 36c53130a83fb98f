package kubeapi

import (
	"maps"
	"reflect"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	aggregatorv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
)

// New returns an empty object of a built-in kind, or nil if it has no Go type.
func New(apiVersion, kind string) runtime.Object {
	switch apiVersion + " " + kind {
	case "apiextensions.k8s.io/v1 CustomResourceDefinition":
		return &apiextensionsv1.CustomResourceDefinition{}
	case "apiregistration.k8s.io/v1 APIService":
		return &aggregatorv1.APIService{}
	}
	typed, _ := scheme.Scheme.New(schema.FromAPIVersionAndKind(apiVersion, kind)) // An unknown kind gives nil.
	return typed
}

// Field is a field of one of Kubernetes' Go types.
type Field struct {
	Type reflect.Type
	// MergeKey names the field that tells the items of a list apart, or is empty.
	MergeKey string
	// IsOmitted is true if JSON leaves the field out when it is empty.
	IsOmitted bool
}

var fieldsByType sync.Map

// FieldsOf returns a struct's fields by their JSON names, with those of the structs that it inlines.
func FieldsOf(t reflect.Type) map[string]Field {
	if known, ok := fieldsByType.Load(t); ok {
		return known.(map[string]Field)
	}
	fields := map[string]Field{}
	for f := range t.Fields() {
		switch name, options, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case name == "" && f.Anonymous && f.Type.Kind() == reflect.Struct:
			maps.Copy(fields, FieldsOf(f.Type))
		case name != "" && name != "-":
			fields[name] = Field{f.Type, f.Tag.Get("patchMergeKey"), options != ""}
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}
