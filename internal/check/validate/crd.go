package validate

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

// headOf returns a CRD's fields with a schema that accepts anything in place of each of its own.
func headOf(crd manifest.Object) manifest.Map {
	short, _ := manifest.Document{Text: crd.YAML}.CutSchemas()
	fields := manifest.Object{YAML: short.Text}.Fields()
	for _, version := range manifest.GetMaps(fields, "spec", "versions") {
		if _, isCut := manifest.Get(version, "schema", manifest.SchemaKey).(string); isCut {
			manifest.Put(version, manifest.Map{"type": "object", "x-kubernetes-preserve-unknown-fields": true}, "schema", manifest.SchemaKey)
			delete(version, "selectableFields")
		}
	}
	return fields
}

// checkCRD runs the API server's own validation.
func (in *inspection) checkCRD(ctx context.Context) {
	var external apiextensionsv1.CustomResourceDefinition
	var crd apiextensions.CustomResourceDefinition
	delete(in.fields, "status")
	blankDescriptions(manifest.GetList(in.fields, "spec", "versions"))
	if !in.decode(in.fields, &external) {
		return
	}
	// A value that is not known may upset any rule about the part that holds it.
	hasUnknownSchema := slices.ContainsFunc(in.skipped, isInSchema)
	if slices.ContainsFunc(in.skipped, isInCRDHead) {
		return
	}
	in.skipped = slices.DeleteFunc(in.skipped, isInSchema)
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&external)
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&external, &crd, nil); err != nil {
		in.add(Problem{Code: finding.InvalidObject, Field: "spec", Text: "is not valid: " + err.Error()})
		return
	}
	crd.Namespace, crd.Generation = "", 1
	errs := crdvalidation.ValidateCustomResourceDefinition(ctx, &crd)
	for _, err := range errs {
		// The API server holds a schema that all versions share in a field of its own.
		err.Field = strings.Replace(err.Field, "spec.validation.", "spec.versions[0].schema.", 1)
	}
	// It checks its schemas in the order of a map.
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	in.addErrors(slices.DeleteFunc(errs, func(err *field.Error) bool {
		return isWithin("status", err.Field) || hasUnknownSchema && isInSchema(err.Field)
	}))
}

func isInSchema(path string) bool { return strings.Contains(path, "."+manifest.SchemaKey) }

func isInCRDHead(path string) bool {
	return !isInSchema(path) && !isWithin("metadata.annotations", path) && !isWithin("metadata.labels", path)
}

// blankDescriptions replaces the prose that mentions a variable. No rule reads it, whatever Flux puts there.
func blankDescriptions(value any) {
	switch value := value.(type) {
	case manifest.Map:
		if strings.Contains(manifest.GetString(value, "description"), "${") {
			value["description"] = "text"
		}
		for _, child := range value {
			blankDescriptions(child)
		}
	case []any:
		for _, item := range value {
			blankDescriptions(item)
		}
	}
}
