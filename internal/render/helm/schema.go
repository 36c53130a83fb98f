package helm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"gitops-build/internal/manifest"
)

// outsideSchemas is what a release's values schemas take from other documents. Helm follows no such $ref.
type outsideSchemas struct {
	// urls lists the documents, and unread holds why each one that was not read was not.
	urls   []string
	unread map[string]error
}

// isRefusedReference finds Helm's error for a $ref to another document. It has no type.
func isRefusedReference(err error) bool {
	return err != nil && strings.Contains(err.Error(), "external schema $ref resolution is not supported")
}

// checkSchema takes Helm's verdict on the values. If that is about an outside $ref, it validates them in Helm's place.
func (j *job) checkSchema(ctx context.Context, verdict error) error {
	if !isRefusedReference(verdict) {
		return explainSchema(verdict)
	}
	j.schemas.unread = map[string]error{}
	if problems := j.schemaProblems(ctx, j.chart, j.values); problems != "" {
		return explainSchema(errors.New(problems))
	}
	return ctx.Err()
}

// schemaProblems validates the values of a chart and of its subcharts, and words the result as Helm does.
func (j *job) schemaProblems(ctx context.Context, c *chartv2.Chart, values manifest.Map) string {
	var problems strings.Builder
	if err := j.validate(ctx, c.Schema, values); err != nil {
		text := strings.TrimPrefix(err.Error(), "jsonschema validation failed with '"+ownSchema+"#'\n")
		fmt.Fprintf(&problems, "%s:\n%s\n", c.Name(), text)
	}
	for _, subchart := range c.Dependencies() {
		if own, ok := values[subchart.Name()].(manifest.Map); ok {
			problems.WriteString(j.schemaProblems(ctx, subchart, own))
		}
	}
	return problems.String()
}

// ownSchema is the address that Helm gives a chart's schema.
const ownSchema = "file:///values.schema.json"

func (j *job) validate(ctx context.Context, text []byte, values manifest.Map) error {
	if text == nil {
		return nil
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return err
	}
	schema, err := j.compile(ctx, document)
	if _, isUnread := errors.AsType[*jsonschema.LoadURLError](err); isUnread {
		relax(document)
		schema, err = j.compile(ctx, document)
	}
	if err != nil {
		return err
	}
	return schema.Validate(values)
}

func (j *job) compile(ctx context.Context, document any) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(schemaLoader(func(url string) (any, error) {
		if strings.HasPrefix(url, "urn:") {
			return true, nil // As in Helm, it allows anything.
		}
		return j.loadSchema(ctx, url)
	}))
	if err := compiler.AddResource(ownSchema, document); err != nil {
		return nil, err
	}
	return compiler.Compile(ownSchema)
}

type schemaLoader func(url string) (any, error)

func (load schemaLoader) Load(url string) (any, error) { return load(url) }

// maxOutsideSchemas stops a schema whose documents lead on without end.
const maxOutsideSchemas = 200

func (j *job) loadSchema(ctx context.Context, url string) (document any, err error) {
	j.schemas.urls = append(j.schemas.urls, url)
	var text []byte
	if len(j.schemas.urls) > maxOutsideSchemas {
		err = fmt.Errorf("the chart refers to more than %d documents", maxOutsideSchemas)
	} else if text, err = j.charts.Schema(ctx, url); err == nil {
		document, err = jsonschema.UnmarshalJSON(bytes.NewReader(text))
	}
	if err != nil {
		j.schemas.unread[url] = err
	}
	return document, err
}

// relax takes out of a schema each $ref to another document, and the keywords that could then refuse valid values.
func relax(schema any) {
	switch node := schema.(type) {
	case []any:
		for _, item := range node {
			relax(item)
		}
	case map[string]any:
		for _, keyword := range []string{"$ref", "$dynamicRef", "$schema"} {
			reference, _ := node[keyword].(string)
			if !strings.HasPrefix(reference, "#") && !strings.Contains(reference, "://json-schema.org/") {
				delete(node, keyword)
			}
		}
		if choices, hasOne := node["oneOf"]; hasOne && node["anyOf"] == nil {
			node["anyOf"] = choices
		}
		for _, keyword := range []string{"oneOf", "not", "if", "unevaluatedProperties", "unevaluatedItems"} {
			delete(node, keyword)
		}
		for keyword, value := range node {
			relaxBeneath(keyword, value)
		}
	}
}

func relaxBeneath(keyword string, value any) {
	switch keyword {
	case "const", "enum", "default", "examples":
	case "properties", "patternProperties", "definitions", "$defs", "dependencies", "dependentSchemas":
		// The keys here are names, and not keywords.
		byName, _ := value.(map[string]any)
		relax(slices.Collect(maps.Values(byName)))
	default:
		relax(value)
	}
}
