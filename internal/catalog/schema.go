package catalog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// Schema is the JSON Schema of one kind.
type Schema struct {
	// Name is its path or URL, as messages give it.
	Name     string
	compiled *jsonschema.Schema
}

// compile follows no $ref to another document.
func compile(name string, text []byte) (*Schema, error) {
	const address = "file:///schema.json"
	compiler := jsonschema.NewCompiler()
	// The schemas of CRDs follow this draft, as in their Boolean exclusiveMinimum, and seldom say so.
	compiler.DefaultDraft(jsonschema.Draft4)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(manifest.UTF8(text)))
	fields, _ := document.(manifest.Map)
	if strings.HasSuffix(manifest.GetString(fields, "$schema"), "json-schema.org/schema#") {
		// That names no draft.
		delete(fields, "$schema")
	}
	schema := &Schema{Name: name}
	if err = cmp.Or(err, compiler.AddResource(address, document)); err == nil {
		schema.compiled, err = compiler.Compile(address)
	}
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return nil, fault.Errorf("%s is not a JSON Schema that stands alone: %s", name, cause).
			WithFix("correct it, or pass the kind's CRD with --with-objects")
	}
	return schema, nil
}

// Violation is one way in which an object does not fit its schema.
type Violation struct {
	// Field is a path such as spec.ports[0].name. Text completes a sentence about it.
	Field, Text string
	// UnknownField is the last name of Field if the schema lacks it, and KnownFields lists those that it has there.
	UnknownField string
	KnownFields  []string
}

// Validate returns what is wrong with an object, which it changes. It quotes none of the object's values.
// isUnknown reports whether a text stands for a value that is not known here.
func (s *Schema) Validate(object manifest.Map, isUnknown func(text string) bool) []Violation {
	fillDefaults(object, s.compiled)
	failure, isInvalid := errors.AsType[*jsonschema.ValidationError](s.compiled.Validate(object))
	if !isInvalid {
		return nil
	}
	violations := validation{s.compiled, object, isUnknown}.explain(failure)
	slices.SortStableFunc(violations, func(a, b Violation) int { return cmp.Compare(a.Field, b.Field) })
	return violations
}

// fillDefaults fills in the defaults of required fields, as the API server does before it validates. schema may be nil.
func fillDefaults(value any, schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	switch value := value.(type) {
	case manifest.Map:

		for name, child := range value {
			fillDefaults(child, within(schema, name))
		}
		for name, property := range schema.Properties {
			if value[name] == nil && property.Default != nil && slices.Contains(schema.Required, name) {
				value[name] = *property.Default
			}
		}
	case []any:
		for i, item := range value {
			fillDefaults(item, within(schema, strconv.Itoa(i)))
		}
	}
}

// within returns the schema of a field or an item, or nil. schema may be nil.
func within(schema *jsonschema.Schema, step string) *jsonschema.Schema {
	if schema == nil {
		return nil
	}
	items, _ := schema.Items.(*jsonschema.Schema)
	others, _ := schema.AdditionalProperties.(*jsonschema.Schema)
	return cmp.Or(schema.Properties[step], items, schema.Items2020, others)
}

// validation is one object and its schema.
type validation struct {
	schema    *jsonschema.Schema
	object    manifest.Map
	isUnknown func(text string) bool
}

func (v validation) explain(failure *jsonschema.ValidationError) []Violation {
	field, value, schema := v.locate(failure.InstanceLocation)
	var violations []Violation
	switch cause := failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, inner := range failure.Causes {
			violations = append(violations, v.explain(inner)...)
		}
	case *kind.AdditionalProperties:
		for _, name := range cause.Properties {
			violation := Violation{Field: join(field, name), UnknownField: name}
			if schema != nil {
				violation.KnownFields = slices.Sorted(maps.Keys(schema.Properties))
			}
			violations = append(violations, violation)
		}
	case *kind.Required:
		for _, name := range cause.Missing {
			violations = append(violations, Violation{Field: join(field, name), Text: "is required"})
		}
	default:
		// The API server knows fewer formats than the library does, and JSON Schema cannot tell which nulls it accepts.
		if _, isFormat := cause.(*kind.Format); !isFormat && !v.holdsUnknown(value) && value != nil {
			violations = append(violations, Violation{Field: field, Text: describe(cause)})
		}
	}
	return violations
}

func (v validation) locate(steps []string) (field string, value any, schema *jsonschema.Schema) {
	value = v.object
	schema = v.schema
	for _, step := range steps {
		schema = within(schema, step)
		if list, isList := value.([]any); isList {
			index, _ := strconv.Atoi(step) // The library has made it from the index.
			value = list[index]
			field += "[" + step + "]"
		} else {
			value = value.(manifest.Map)[step]
			field = join(field, step)
		}
	}
	return field, value, schema
}

func join(field, name string) string { return strings.TrimPrefix(field+"."+name, ".") }

func (v validation) holdsUnknown(value any) bool {
	isUnknown := false
	manifest.Walk(value, func(_ manifest.Path, scalar any) {
		text, isText := scalar.(string)
		isUnknown = isUnknown || isText && v.isUnknown(text)
	})
	return isUnknown
}

func describe(cause jsonschema.ErrorKind) string {
	switch cause := cause.(type) {
	case *kind.Type:
		return fmt.Sprintf("must be of type %s, and is of type %s", strings.Join(cause.Want, " or "), cause.Got)
	case *kind.Pattern:
		return "must match " + cause.Want
	case *kind.Enum:
		return fmt.Sprintf("must be one of %v", cause.Want)
	}
	return "does not satisfy the " + strings.Join(cause.KeywordPath(), " ") + " of its schema"
}
