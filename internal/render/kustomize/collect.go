package kustomize

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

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
	if r.dropBookkeeping(fields); len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	// The library takes the version of the program that it is linked into.
	if labels := manifest.GetMap(metadata, "labels"); slices.Contains(r.top.BuildMetadata, types.ManagedByLabelOption) && labels != nil {
		labels[konfig.ManagedbyLabelKey] = "kustomize-" + Version
	}
	if found.nameless {
		delete(metadata, "name")
	} else if found.nameSuffix != "" {
		metadata["name"] = strings.Replace(found.ID().Name, found.nameSuffix, "", 1)
	}
	if found.ID().Namespace != found.FilledNamespace {
		found.FilledNamespace = ""
	}
	return found
}

// Version is the release of kustomize whose output the linked library gives.
const Version = "v5.8.1"

// dropBookkeeping removes our annotations and virtual paths, wherever a replacement has copied them.
func (r *run) dropBookkeeping(value any) {
	switch value := value.(type) {
	case manifest.Map:
		for key, child := range value {
			switch text, isText := child.(string); {
			case key == marker, r.fillNamespaces && strings.HasPrefix(key, internalPrefix+"previous"):
				delete(value, key)
			case isText && (key == "config.kubernetes.io/origin" || key == "alpha.config.kubernetes.io/transformations"):
				text = relayedName.ReplaceAllString(strings.ReplaceAll(text, relayedBuiltin, konfig.BuiltinPluginApiVersion), "")
				value[key] = chartPath.ReplaceAllString(r.virtual.asWritten(text), chartProvenance)
			default:
				r.dropBookkeeping(child)
			}
		}
	case []any:
		for _, item := range value {
			r.dropBookkeeping(item)
		}
	}
}

// Under buildMetadata, kustomize gives a chart's objects the origin of a
// generator, where it would give our virtual file that of a resource.
const (
	chartOrigin     = "helmCharts@"
	chartProvenance = "${3}configuredIn: ${1}${2}\nconfiguredBy:\n  apiVersion: builtin\n  kind: HelmChartInflationGenerator\n"
)

var relayedName = regexp.MustCompile(`(?m)^ *name: gitops-build-chart-\d+\n`)

var chartPath = regexp.MustCompile(`^path: (.*)` + chartOrigin + `(.*)\n((?s).*)$`)
