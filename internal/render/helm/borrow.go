package helm

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
)

// helmFunctions lists the conversions that both versions of Helm add to sprig, or replace in it.
var helmFunctions = []string{
	"toYaml", "toYamlPretty", "toJson", "mustToJson", "toToml", "fromYaml", "fromYamlArray", "fromJson", "fromJsonArray", "fromToml",
}

// borrow returns one of Helm's own functions. The engine does not export them, so each call runs a template of one line.
func borrow(name string) func(argument any, more ...any) (any, error) {
	return func(argument any, more ...any) (result any, err error) {
		arguments := append([]any{argument}, more...)
		expression := name
		for i := range arguments {
			expression += fmt.Sprintf(" (index .Values.arguments %d)", i)
		}
		c := &chartv2.Chart{Metadata: &chartv2.Metadata{}, Templates: []*common.File{{Name: "call", Data: []byte("{{ keep (" + expression + ") }}")}}}
		keep := func(value any) string {
			result = value
			return ""
		}
		_, err = engine.Engine{CustomTemplateFuncs: template.FuncMap{"keep": keep}}.RenderWithContext(context.Background(), c, common.Values{"Values": common.Values{"arguments": arguments}})
		if err != nil {
			// The caller's own position is added to the cause, in place of ours.
			_, cause, _ := strings.Cut(err.Error(), ">:")
			return nil, errors.New(strings.TrimPrefix(strings.TrimSpace(cause), "error calling "+name+": "))
		}
		return result, nil
	}
}
