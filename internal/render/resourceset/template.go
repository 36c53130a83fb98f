package resourceset

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"text/template"

	sprig "github.com/go-task/slim-sprig/v3"
	"github.com/gosimple/slug"
	"sigs.k8s.io/yaml"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
)

func init() {
	// The library takes its settings only as variables. A slug must fit in a label.
	slug.MaxLength = 63
	slug.EnableSmartTruncate = true
}

// execute renders a template once for each set of inputs, and returns all the objects.
func execute(ctx context.Context, name, text string, inputs []manifest.Map) ([]manifest.Map, error) {
	if text == "" {
		return nil, nil
	}
	var objects []manifest.Map
	err := helm.WithinLimits(ctx, func(limited template.FuncMap) error {
		var current manifest.Map
		own := template.FuncMap{
			"inputs": func() manifest.Map { return current }, "slugify": slug.Make,
			"toYaml": toYAMLOrNothing, "mustToYaml": toYAML,
		}
		parsed, err := template.New(name).Delims("<<", ">>").Option("missingkey=error").
			Funcs(sprig.HermeticTxtFuncMap()).Funcs(limited).Funcs(own).Parse(text)
		if err != nil {
			return explain(err)
		}
		for _, current = range inputs {
			more, err := objectsOf(parsed)
			if err != nil {
				return err
			}
			objects = append(objects, more...)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return objects, nil
}

func objectsOf(parsed *template.Template) ([]manifest.Map, error) {
	var output bytes.Buffer
	if err := parsed.Execute(&output, nil); err != nil {
		return nil, explain(err)
	}
	drafts, err := manifest.Parse("the output of "+parsed.Name(), output.Bytes())
	if err != nil {
		// The position is one in the output, which is no file.
		return nil, fault.Errorf("%s", err.Error()).WithFix("check the template; a value may need quote or nindent")
	}
	objects := make([]manifest.Map, len(drafts))
	for i, draft := range drafts {
		objects[i] = draft.Fields
	}
	return objects, nil
}

// ErrTemplate is the kind of the error of a template that fails whatever the values of its inputs are.
var ErrTemplate = errors.New("the template is wrong")

func explain(err error) error {
	explained := fault.Errorf("%s", strings.TrimPrefix(err.Error(), "template: ")).
		WithFix("correct the template, or give each set of inputs the field that it reads")
	if strings.Contains(err.Error(), "error calling") {
		return explained
	}
	return explained.OfKind(ErrTemplate)
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return string(text), err
}

func toYAMLOrNothing(value any) string {
	text, _ := toYAML(value) // That is what tells toYaml from mustToYaml.
	return text
}
