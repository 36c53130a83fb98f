package helm

import (
	"maps"
	"slices"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"gitops-build/internal/chart"
	"gitops-build/internal/manifest"
)

// second renders again, under conditions that bring out what can differ. It
// also reports whether something may differ that no two renders are sure to show.
func (j *job) second(first rendered) (second rendered, mayHide bool, err error) {
	var w rewriter
	top := maps.Clone(j.values)
	top["Values"] = chartutil.Values(w.value(valuesOf(j.values)).(manifest.Map))
	c := w.chart(j.chart)
	under := func(conditions string) (rendered, error) {
		c := copyTree(c)
		c.Templates = append(slices.Clip(c.Templates), &helmchart.File{Name: "templates/_gitops-build", Data: []byte(conditions)})
		return j.execute(c, top, &calls{})
	}
	second, err = under(farConditions)
	// The first render may have met the far conditions by chance. And a value or
	// file that only looks like a template now has other text, whatever the conditions.
	if isSame := maps.Equal(first, second); err == nil && (isSame && w.steersChance || !isSame && w.changedData) {
		var near rendered
		near, err = under(nearConditions)
		for name := range near {
			if near[name] == second[name] {
				second[name] = first[name]
			} else if second[name] == first[name] {
				second[name] = near[name]
			}
		}
	}
	if err != nil {
		// The chart cannot bear the rewriting; plain chance may still show.
		second, err = j.execute(j.chart, j.values, &calls{})
		return second, true, err
	}
	return second, w.leavesChance, nil
}

// copyTree copies a chart and its subcharts, but nothing that they point to.
func copyTree(c *helmchart.Chart) *helmchart.Chart {
	clone := *c
	var subcharts []*helmchart.Chart
	for _, subchart := range c.Dependencies() {
		subcharts = append(subcharts, copyTree(subchart))
	}
	clone.SetDependencies(subcharts...)
	return &clone
}

func (w *rewriter) chart(c *helmchart.Chart) *helmchart.Chart {
	c = copyTree(c)
	chart.Each(c, func(part *helmchart.Chart) {
		part.Templates, part.Files = w.files(part.Templates, false), w.files(part.Files, true)
	})
	return c
}

func (w *rewriter) files(files []*helmchart.File, areData bool) []*helmchart.File {
	files = slices.Clone(files)
	for i, file := range files {
		if scanFile(file).probed == file {
			continue
		}
		if text, ok := w.text(file.Data); ok {
			files[i], w.changedData = &helmchart.File{Name: file.Name, Data: text}, w.changedData || areData
		}
	}
	return files
}

// value returns a copy with each string rewritten, since charts pass values to tpl.
func (w *rewriter) value(value any) any {
	switch value := value.(type) {
	case string:
		if valueMayVary(value) {
			if text, ok := w.text([]byte(value)); ok {
				w.changedData = true
				return string(text)
			}
		}
	case manifest.Map:
		clone := make(manifest.Map, len(value))
		for key, child := range value {
			clone[key] = w.value(child)
		}
		return clone
	case []any:
		clone := make([]any, len(value))
		for i, item := range value {
			clone[i] = w.value(item)
		}
		return clone
	}
	return value
}
