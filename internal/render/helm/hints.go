package helm

import (
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"gitops-build/internal/chart"
	"gitops-build/internal/manifest"
)

// Hint says which value decides one field of a template's output.
type Hint struct {
	// Origin is the template, and Key the last key of the field's path.
	Origin, Key string
	// Value is the dotted path of the value.
	Value string
}

var (
	secretLike    = regexp.MustCompile(`(?i)pass|secret|token|key$|cert$|crt$|^ca$|salt|seed|uuid`)
	referenceLike = regexp.MustCompile(`(?i)existing|name$|ref$|files?$|path$|keys$|secrets$|(password|secret|user)key$|annotations|labels|^use|^extra`)
	valueRead     = regexp.MustCompile(`\.Values((?:\.\w+)+)`)
)

// hints finds by trial which values would make the output stable: it sets every
// unset value whose name suggests a secret, and sees where each one lands. A
// trial that fails gives no hints.
func (j *job) hints(documents []Document, first, second rendered) []Hint {
	trial, values := copyTree(j.chart), manifest.Clone(valuesOf(j.values))
	unstable := func(c *helmchart.Chart, file *helmchart.File) bool {
		name := path.Join(c.ChartFullPath(), file.Name)
		return first[name] != second[name] && slices.ContainsFunc(documents, func(d Document) bool {
			return d.Whole.File == j.origin(name) && d.kind() == "Secret"
		})
	}
	markers := map[string]string{}
	chart.Each(trial, func(c *helmchart.Chart) {
		concerned := slices.ContainsFunc(c.Templates, func(file *helmchart.File) bool { return unstable(c, file) })
		c.Templates = slices.DeleteFunc(slices.Clone(c.Templates), func(file *helmchart.File) bool {
			return !strings.HasPrefix(path.Base(file.Name), "_") && !unstable(c, file)
		})
		if concerned {
			plantMarkers(c, values, markers)
		}
	})
	if len(markers) == 0 {
		return nil
	}
	top := maps.Clone(j.values)
	top["Values"] = chartutil.Values(values)
	files, _ := j.execute(trial, top, &calls{})
	var hints []Hint
	for _, name := range slices.Sorted(maps.Keys(files)) {
		drafts, _ := manifest.Parse(name, []byte(files[name]))
		for _, draft := range drafts {
			manifest.Walk(draft.Fields, func(at manifest.Path, scalar any) {
				if value, ok := markers[fmt.Sprint(scalar)]; ok {
					hints = append(hints, Hint{Origin: j.origin(name), Key: at.Last(), Value: value})
				}
			})
		}
	}
	return hints
}

// plantMarkers sets the candidates among c's values, and records each marker's path.
func plantMarkers(c *helmchart.Chart, values manifest.Map, markers map[string]string) {
	prefix := strings.Split(c.ChartPath(), ".")[1:]
	var candidates [][]string
	manifest.Walk(manifest.Get(values, prefix...), func(at manifest.Path, _ any) {
		if !slices.ContainsFunc(at, func(step manifest.Step) bool { return step.IsItem }) {
			candidates = append(candidates, strings.Split(at.Shape(), "."))
		}
	})
	// A chart may read a value that its values.yaml has only in a comment.
	for _, file := range c.Templates {
		for _, match := range valueRead.FindAllSubmatch(file.Data, -1) {
			candidates = append(candidates, strings.Split(string(match[1][1:]), "."))
		}
	}
	for _, keys := range candidates {
		keys = slices.Concat(prefix, keys)
		last := keys[len(keys)-1]
		parent := manifest.GetMap(values, keys[:len(keys)-1]...)
		if parent == nil || parent[last] != nil && parent[last] != "" || !secretLike.MatchString(last) || referenceLike.MatchString(last) {
			continue
		}
		marker := fmt.Sprintf("gitopsbuildhint%05d", len(markers))
		parent[last] = marker
		markers[marker] = strings.Join(keys, ".")
		markers[base64.StdEncoding.EncodeToString([]byte(marker))] = markers[marker]
	}
}
