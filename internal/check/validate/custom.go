package validate

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"gitops-build/internal/manifest"
)

// compiledSchema is one version of a CRD, as the API server holds it.
type compiledSchema struct {
	structural *schema.Structural
	openAPI    validation.SchemaValidator
	// rules is nil if the schema has none.
	rules *cel.Validator
}

// compile fails on a schema that the API server would have refused with its CRD.
func compile(fields manifest.Map) (*compiledSchema, error) {
	var external apiextensionsv1.JSONSchemaProps
	var props apiextensions.JSONSchemaProps
	data, err := json.Marshal(fields)
	if err = cmp.Or(err, json.Unmarshal(data, &external)); err != nil {
		return nil, err
	}
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &props, nil); err != nil {
		return nil, err
	}
	s := &compiledSchema{}
	if s.structural, err = schema.NewStructural(&props); err != nil {
		return nil, err
	}
	if errs := schema.ValidateStructural(nil, s.structural); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	s.openAPI, _, err = validation.NewSchemaValidator(&props)
	s.rules = cel.NewValidator(s.structural, true, celconfig.PerCallLimit)
	return s, err
}

// checkCustom takes a custom resource through the steps of the API server. With server-side
// apply, a null is not pruned as it is otherwise, and is refused unless its field has a default.
func (in *inspection) checkCustom(ctx context.Context, s *compiledSchema) {
	object := manifest.Clone(in.fields)
	in.skipUnknown(object, nil)
	for _, path := range pruning.PruneWithOptions(object, s.structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		steps := Steps(path)
		in.addUnknownField(path, steps[len(steps)-1], propertiesAt(s.structural, steps[:len(steps)-1]))
	}
	if in.byHelm {
		defaulting.PruneNonNullableNullsWithoutDefaults(object, s.structural)
	}
	defaulting.Default(object, s.structural)
	errs := validation.ValidateCustomResource(nil, object, s.openAPI)
	errs = slices.Concat(errs, objectmeta.Validate(ctx, nil, object, s.structural, false), listtype.ValidateListSetsAndMaps(nil, s.structural, object))
	// A rule may read any field, and needs each to have its type.
	if len(errs) == 0 && len(in.skipped) == 0 && s.rules != nil {
		errs, _ = s.rules.Validate(ctx, nil, s.structural, object, nil, celconfig.RuntimeCELCostBudget)
	}
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	// An error of anyOf or oneOf has no field of its own.
	in.addErrors(slices.DeleteFunc(errs, func(err *field.Error) bool { return len(in.skipped) > 0 && strings.HasPrefix(err.Field, "<nil>") }))
}

// skipUnknown notes each value that is not known. The API server writes the key of a map as it does a field.
func (in *inspection) skipUnknown(value any, path *field.Path) {
	switch value := value.(type) {
	case manifest.Map:
		for key, child := range value {
			in.skipUnknown(child, path.Child(key))
		}
	case []any:
		for i, item := range value {
			in.skipUnknown(item, path.Index(i))
		}
	case string:
		if in.settings.isUnknown(value) {
			in.skip(path)
		}
	}
}

// propertiesAt returns the fields that a schema has at a path.
func propertiesAt(s *schema.Structural, steps []string) []string {
	for _, step := range steps {
		switch property, isProperty := s.Properties[step]; {
		case isProperty:
			s = &property
		case s.Items != nil:
			s = s.Items
		case s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil:
			s = s.AdditionalProperties.Structural
		default:
			return nil
		}
	}
	return sortedKeys(s.Properties)
}

var pathStep = regexp.MustCompile(`\[([^\]]*)\]|[^.\[]+`)

// Steps returns the names, keys and indexes in a Problem's field.
func Steps(path string) []string {
	var steps []string
	for _, match := range pathStep.FindAllStringSubmatch(path, -1) {
		steps = append(steps, cmp.Or(match[1], match[0]))
	}
	if len(steps) == 0 {
		return []string{path}
	}
	return steps
}
