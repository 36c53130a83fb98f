// Package strategicmerge defines the right result of a strategic merge patch:
// everything that the patch names has arrived, and nothing else has changed.
// It follows the API server, but keeps the order that kustomize gives list items.
package strategicmerge

import (
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/kustomize/kyaml/fieldmeta"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"gitops-build/internal/manifest"
)

// Schemas tells the types of fields, and which lists merge by a key. It never changes.
type Schemas struct {
	definitions spec.Definitions
	// kinds holds the name of each kind's definition.
	kinds map[kyaml.TypeMeta]string
	// base answers what definitions do not. It may be nil.
	base *Schemas
}

// With returns s, which may be nil, with more OpenAPI definitions that take precedence.
func (s *Schemas) With(definitions spec.Definitions) *Schemas {
	more := &Schemas{definitions: definitions, kinds: map[kyaml.TypeMeta]string{}, base: s}
	for name, definition := range definitions {
		kinds, _ := definition.Extensions["x-kubernetes-group-version-kind"].([]any)
		for _, kind := range kinds {
			kind, _ := kind.(manifest.Map)
			apiVersion := strings.TrimPrefix(manifest.GetString(kind, "group")+"/"+manifest.GetString(kind, "version"), "/")
			more.kinds[kyaml.TypeMeta{APIVersion: apiVersion, Kind: manifest.GetString(kind, "kind")}] = name
		}
	}
	return more
}

func (s *Schemas) definition(name string) *spec.Schema {
	for ; s != nil; s = s.base {
		if definition, ok := s.definitions[name]; ok {
			return &definition
		}
	}
	return nil
}

// ofObject returns the schema for a mapping that has an apiVersion and a kind.
func (s *Schemas) ofObject(node *yaml.Node) *spec.Schema {
	kind := kyaml.TypeMeta{APIVersion: manifest.ChildText(node, "apiVersion"), Kind: manifest.ChildText(node, "kind")}
	for layer := s; layer != nil && kind.Kind != ""; layer = layer.base {
		if name, ok := layer.kinds[kind]; ok {
			return s.definition(name)
		}
	}
	return nil
}

// field is a place in an object, with what is known of its type.
type field struct {
	schemas *Schemas
	// schema is nil if nothing is known.
	schema *spec.Schema
	path   manifest.Path
	// isDeclared is true for a field of a struct, for which null is the same as absent.
	isDeclared bool
	isQuantity bool
}

// anyMetadata is the part of ObjectMeta that holds for a kind without a schema.
var anyMetadata = &spec.Schema{SchemaProps: spec.SchemaProps{Properties: map[string]spec.Schema{
	"name": *spec.StringProperty(), "namespace": *spec.StringProperty(), "creationTimestamp": *spec.StringProperty(),
	"labels": *spec.MapProperty(spec.StringProperty()), "annotations": *spec.MapProperty(spec.StringProperty()),
}}}

func (s *Schemas) root(object *yaml.Node) field {
	return field{schemas: s, schema: s.ofObject(object)}
}

// refined adds what the nodes at f say of their own type. As in kustomize, a
// comment may hold a schema, and a nested object is known by its kind.
func (f field) refined(nodes ...*yaml.Node) field {
	for _, node := range nodes {
		if node == nil {
			continue
		}
		if strings.Contains(node.LineComment+node.HeadComment, `"x-kubernetes-patch-`) {
			var meta fieldmeta.FieldMeta
			if meta.Read(kyaml.NewRNode(node)) == nil && !meta.IsEmpty() {
				f.schema = &meta.Schema
			}
		}
		if f.schema == nil && node.Kind == yaml.MappingNode {
			f.schema = f.schemas.ofObject(node)
		}
	}
	return f
}

// maxReferences stops definitions that only refer to each other.
const maxReferences = 32

func (f field) into(step manifest.Step, schema *spec.Schema) field {
	inner := field{schemas: f.schemas, path: append(slices.Clip(f.path), step)}
	for i := 0; schema != nil && schema.Ref.GetURL() != nil && i < maxReferences; i++ {
		name := strings.TrimPrefix(schema.Ref.GetURL().Fragment, "/definitions/")
		inner.isQuantity = strings.HasSuffix(name, ".resource.Quantity")
		schema = f.schemas.definition(name)
	}
	inner.schema = schema
	return inner
}

func (f field) child(key string) field {
	var schema *spec.Schema
	isDeclared := false
	if f.schema != nil {
		if property, ok := f.schema.Properties[key]; ok {
			schema, isDeclared = &property, true
		} else if f.schema.AdditionalProperties != nil {
			schema = f.schema.AdditionalProperties.Schema
		}
	}
	inner := f.into(manifest.Key(key), schema)
	inner.isDeclared = isDeclared
	if len(f.path) == 0 && key == "metadata" && (inner.schema == nil || len(inner.schema.Properties) == 0) {
		inner.schema = anyMetadata
	}
	return inner
}

// item names the item by its merge key, else by its position.
func (f field) item(index int, node *yaml.Node) field {
	step := manifest.Index(index)
	if _, keys := f.mergeKeys(); len(keys) > 0 && manifest.ChildText(node, keys[0]) != "" {
		step.Key = keys[0] + "=" + manifest.ChildText(node, keys[0])
	}
	if f.schema == nil || f.schema.Items == nil {
		return f.into(step, nil)
	}
	return f.into(step, f.schema.Items.Schema)
}

// mergeKeys reports whether a list is merged and not replaced, and by which keys. A list of scalars has none.
func (f field) mergeKeys() (merges bool, keys []string) {
	if f.schema == nil {
		return false, nil
	}
	strategy, keys := (&openapi.ResourceSchema{Schema: f.schema}).PatchStrategyAndKeyList()
	if !slices.Contains(strings.Split(strategy, ","), "merge") {
		return false, nil
	}
	return true, keys
}

// isText reports whether the API server takes only a string here.
func (f field) isText() bool {
	return f.schema != nil && f.schema.Type.Contains("string") && f.schema.Format != "int-or-string" && !f.isQuantity
}

// isTextMap reports whether this is a mapping such as labels, for which empty is the same as absent.
func (f field) isTextMap() bool {
	return f.schema != nil && f.schema.AdditionalProperties != nil && f.child("").isText()
}

// TextFields calls visit for each scalar of an object that must be a string.
func (s *Schemas) TextFields(object *yaml.Node, visit func(manifest.Path, *yaml.Node)) {
	s.root(object).walk(object, func(f field, node *yaml.Node) {
		if node.Kind == yaml.ScalarNode && f.isText() {
			visit(f.path, node)
		}
	})
}

func (f field) walk(node *yaml.Node, visit func(field, *yaml.Node)) {
	f = f.refined(node)
	visit(f, node)
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.SequenceNode:
			f.item(i, child).walk(child, visit)
		case i%2 == 1:
			f.child(node.Content[i-1].Value).walk(child, visit)
		}
	}
}
