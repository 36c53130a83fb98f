package kustomize

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"

	"gitops-build/internal/manifest"
)

// result is an object of kustomize's output.
type result struct {
	source
	// mark is its index in sources.marked, or -1.
	mark int
}

func (r *run) drafts() []manifest.Draft {
	drafts := make([]manifest.Draft, len(r.results))
	for i, result := range r.results {
		drafts[i] = result.Draft
	}
	return drafts
}

// collect takes kustomize's output, and undoes what was done for its sake.
func (r *run) collect(resources resmap.ResMap) error {
	for _, res := range resources.Resources() {
		fields, err := fieldsOf(res)
		if err != nil {
			return r.top.errorf(0, "%s/%s cannot be written as JSON: %s", res.GetKind(), res.GetName(), tidy(err.Error())).
				WithFix("give every mapping of it text keys, each once")
		}
		for _, holder := range manifest.SchemaHolders(fields) {
			if schema := r.schemas[manifest.GetString(holder, manifest.SchemaKey)]; schema != nil {
				holder[manifest.SchemaKey] = schema
			}
		}
		if len(r.schemas) > 0 && manifest.HoldsToken(fields) {
			return r.needSchemas()
		}
		r.results = append(r.results, r.trace(fields))
	}
	return nil
}

// fieldsOf gives the values that kustomize would print, without its trips through text.
func fieldsOf(res *resource.Resource) (manifest.Map, error) {
	var fields manifest.Map
	if err := res.YNode().Decode(&fields); err != nil {
		return nil, errors.New("a key is given twice, or a value does not fit its type")
	}
	_, err := manifest.Document{}.Normalize(fields)
	return fields, err
}

func (r *run) trace(fields manifest.Map) result {
	metadata := manifest.GetMap(fields, "metadata")
	annotations := manifest.GetMap(metadata, "annotations")
	found := result{mark: -1}
	if mark, err := strconv.Atoi(manifest.GetString(annotations, marker)); err == nil && mark >= 0 && mark < len(r.sources.marked) {
		found = result{source: r.sources.marked[mark], mark: mark}
	} else if plain, ok := r.sources.guess(manifest.IDOf(fields)); ok {
		found.Origin, found.Line = plain.origin, plain.line
	} else {
		found.Origin = r.top.name
	}
	found.Fields = fields
	if delete(annotations, marker); len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	for _, key := range []string{"config.kubernetes.io/origin", "alpha.config.kubernetes.io/transformations"} {
		if text, ok := annotations[key].(string); ok {
			annotations[key] = chartPath.ReplaceAllString(r.virtual.asWritten(text), chartProvenance)
		}
	}
	if found.nameless {
		delete(metadata, "name")
	} else if found.nameSuffix != "" {
		metadata["name"] = strings.TrimSuffix(found.ID().Name, found.nameSuffix)
	}
	if found.ID().Namespace != found.FilledNamespace {
		found.FilledNamespace = ""
	}
	return found
}

// Under buildMetadata, kustomize gives a chart's objects the origin of a
// generator, where it would give our virtual file that of a resource.
const (
	chartOrigin     = "helmCharts@"
	chartProvenance = "${3}configuredIn: ${1}${2}\nconfiguredBy:\n  apiVersion: builtin\n  kind: HelmChartInflationGenerator\n"
)

var chartPath = regexp.MustCompile(`^path: (.*)` + chartOrigin + `(.*)\n((?s).*)$`)
