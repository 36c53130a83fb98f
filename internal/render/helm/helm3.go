package helm

import (
	"context"
	"fmt"
	"slices"
	"text/template"

	helm3chart "helm.sh/helm/v3/pkg/chart"
	helm3util "helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"gitops-build/internal/chart"
	"gitops-build/internal/manifest"
)

// resolveAsHelm3 settles which subcharts are on and what the values are, by Helm 3's rules.
func (j *job) resolveAsHelm3(ctx context.Context) (err error) {
	var c *helm3chart.Chart
	var values helm3util.Values
	j.warnings = chart.HelmWarnings(func() {
		c, values = j.Chart.Helm(j.subcharts()), manifest.Clone(j.Values)
		c.Metadata.Version = j.chartVersion()
		if j.Defaults != nil {
			c.Values = manifest.Clone(j.Defaults)
		}
		if err = explainDependencies(helm3util.ProcessDependenciesWithMerge(c, values)); err == nil {
			values, err = helm3util.CoalesceValues(c, values)
			err = explainValues(err)
		}
	})
	if err != nil {
		return err
	}
	j.values, j.helm3Metadata = values, map[*chartv2.Metadata]*helm3chart.Metadata{}
	j.chart, err = convert(c, func(from *helm3chart.Chart, to *chartv2.Chart) error {
		to.Metadata = &chartv2.Metadata{Name: from.Name(), Type: from.Metadata.Type}
		j.helm3Metadata[to.Metadata] = from.Metadata
		return nil
	})
	if err != nil || j.SkipSchema {
		return err
	}
	return j.checkSchema(ctx, helm3util.ValidateAgainstSchema(c, values))
}

// presentAsHelm3 gives a top-level object the types that Helm 3's engine would. In Helm 4's, .Chart is a map.
func (j *job) presentAsHelm3(c *chartv2.Chart, top manifest.Map) {
	// Each run gets pointers of its own, so that a template that prints one is seen to be unstable.
	metadata := *j.helm3Metadata[c.Metadata]
	metadata.Maintainers, metadata.Dependencies = clonePointers(metadata.Maintainers), clonePointers(metadata.Dependencies)
	top["Chart"] = struct {
		helm3chart.Metadata
		IsRoot bool
	}{metadata, c.IsRoot()}
	top["Values"] = helm3util.Values(top["Values"].(common.Values))
}

func clonePointers[T any](list []*T) []*T {
	list = slices.Clone(list)
	for i, item := range list {
		list[i] = new(*item)
	}
	return list
}

// helm4Functions lists the functions that Helm 3 lacks.
var helm4Functions = []string{
	"mustToYaml", "mustToToml", "mustToDuration", "durationSeconds", "durationMilliseconds", "durationMicroseconds", "durationNanoseconds",
	"durationMinutes", "durationHours", "durationDays", "durationWeeks", "durationRoundTo", "durationTruncateTo",
}

const helm4Only = "is a function of Helm 4"

// helm3Functions replaces the functions in which Helm 4 differs from Helm 3.
var helm3Functions = func() template.FuncMap {
	functions := template.FuncMap{"mustToJson": sprigFunctions["mustToJson"]}
	for _, name := range helm4Functions {
		functions[name] = func(...any) (string, error) { return "", fmt.Errorf("%s %s", name, helm4Only) }
	}
	return functions
}()
