package config

import (
	"encoding/json"
	"reflect"
	"strings"
	"time"
)

// schema is the part of JSON Schema that the config file needs.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Const       int                `json:"const,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Additional  *bool              `json:"additionalProperties,omitempty"`
	Items       *schema            `json:"items,omitempty"`
}

// Schema returns the JSON Schema of the config file.
func Schema() ([]byte, error) {
	root := schemaOf(reflect.TypeFor[file]())
	root.Dialect, root.Title, root.Required = "http://json-schema.org/draft-07/schema#", FileName, []string{"version"}
	root.Properties["version"].Const = fileVersion
	root.Properties["targets"].Items.Required = []string{"path"}
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

func schemaOf(t reflect.Type) *schema {
	switch {
	case t == reflect.TypeFor[time.Duration]():
		return &schema{Type: []string{"string"}}
	case t == reflect.TypeFor[Pairs]():
		return &schema{Type: []string{"object", "array", "string"}}
	case t == reflect.TypeFor[[]string]():
		return &schema{Type: []string{"array", "string"}, Items: schemaOf(t.Elem())}
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem())
	case t.Kind() == reflect.Slice:
		return &schema{Type: []string{"array"}, Items: schemaOf(t.Elem())}
	case t.Kind() == reflect.Bool:
		return &schema{Type: []string{"boolean"}}
	case t.Kind() == reflect.Int:
		return &schema{Type: []string{"integer"}}
	case t.Kind() == reflect.String:
		return &schema{Type: []string{"string", "number"}}
	}
	object := &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Additional: new(false)}
	if t == reflect.TypeFor[Ignore]() {
		object.Type = append(object.Type, "string")
	}
	for _, o := range optionsOf(t) {
		for _, key := range o.keys() {
			object.Properties[key] = schemaOf(o.Type)
			object.Properties[key].Description = strings.ReplaceAll(o.Tag.Get("help"), "~", "")
		}
	}
	return object
}
