package helm

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/generated"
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
func (j *job) hints(ctx context.Context, documents []Document, first, second rendered) []Hint {
	trial := *j
	trial.chart, trial.values = copyTree(j.chart), manifest.Clone(j.values)
	unstable := func(c *chartv2.Chart, file *common.File) bool {
		name := path.Join(c.ChartFullPath(), file.Name)
		return first[name] != second[name] && slices.ContainsFunc(documents, func(d Document) bool {
			return d.Whole.File == j.origin(name) && d.kind() == "Secret"
		})
	}
	markers := map[string]string{}
	eachChart(trial.chart, func(c *chartv2.Chart) {
		concerned := slices.ContainsFunc(c.Templates, func(file *common.File) bool { return unstable(c, file) })
		c.Templates = slices.DeleteFunc(slices.Clone(c.Templates), func(file *common.File) bool {
			return !strings.HasPrefix(path.Base(file.Name), "_") && !unstable(c, file)
		})
		if concerned {
			plantMarkers(c, trial.values, markers)
		}
	})
	if len(markers) == 0 {
		return nil
	}
	files, _ := trial.execute(ctx, newRecorder(func(c call) (generated.Answer, error) { return c.unlike(generated.Answer{}) }))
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
func plantMarkers(c *chartv2.Chart, values manifest.Map, markers map[string]string) {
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

// copyTree copies a chart and its subcharts, but nothing that they point to.
func copyTree(c *chartv2.Chart) *chartv2.Chart {
	clone := *c
	var subcharts []*chartv2.Chart
	for _, subchart := range c.Dependencies() {
		subcharts = append(subcharts, copyTree(subchart))
	}
	clone.SetDependencies(subcharts...)
	return &clone
}
