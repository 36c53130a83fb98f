package helm

import (
	"maps"
	"strings"
	"text/template"

	"helm.sh/helm/v3/pkg/strvals"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// ParseValues reads a values file as Helm does: YAML 1.1, with every number a float and
// nulls kept. Helm 4 merges the documents, and Helm 3 reads only the first: ignoredFrom
// is then the line of a later one that holds something, else 0.
func ParseValues(name string, data []byte, version Major) (values manifest.Map, ignoredFrom int, err error) {
	for _, doc := range manifest.Split(name, data) {
		decoded, err := doc.Decode()
		switch {
		case err != nil:
			return nil, 0, err
		case len(decoded) == 0:
			continue
		case values != nil && version == Helm3:
			return values, doc.Line, nil
		}
		more, ok := floats(decoded[0]).(manifest.Map)
		if !ok {
			return nil, 0, fault.Errorf("%s does not hold a mapping of values", name).At(name, doc.Line).WithFix("write it as key: value lines")
		}
		values = manifest.Merge(values, more)
	}
	return manifest.Merge(values, nil), 0, nil
}

func floats(value any) any {
	switch value := value.(type) {
	case int64:
		return float64(value)
	case uint64:
		return float64(value)
	case manifest.Map:
		for key, child := range value {
			value[key] = floats(child)
		}
	case []any:
		for i, item := range value {
			value[i] = floats(item)
		}
	}
	return value
}

// Setter applies one argument of a --set flag to values.
type Setter func(assignments string, values manifest.Map) error

// The Setters of Helm's --set, --set-string, --set-json and --set-literal.
var (
	Set        Setter = strvals.ParseInto
	SetString  Setter = strvals.ParseIntoString
	SetJSON    Setter = strvals.ParseJSON
	SetLiteral Setter = strvals.ParseLiteralInto
)

// SetFile returns the Setter of --set-file.
func SetFile(read func(path string) ([]byte, error)) Setter {
	return func(assignments string, values manifest.Map) error {
		return strvals.ParseIntoFile(assignments, values, func(path []rune) (any, error) {
			data, err := read(string(path))
			return string(data), err
		})
	}
}

// NameFromTemplate gives the release name of Helm's --name-template. Like
// charts, the template cannot read the environment or the network.
func NameFromTemplate(text string) (string, error) {
	functions := maps.Clone(sprigFunctions)
	for _, name := range withheldFunctions {
		delete(functions, name)
	}
	var name strings.Builder
	parsed, err := template.New("nameTemplate").Funcs(functions).Parse(text)
	if err == nil {
		err = parsed.Execute(&name, nil)
	}
	if err != nil {
		return "", fault.Errorf("%w", err).WithFix("correct nameTemplate, or use releaseName")
	}
	return name.String(), nil
}
