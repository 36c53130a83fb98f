package helm

import (
	"bytes"
	"context"
	"encoding/json"

	helm3chart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v4/pkg/chart/common"
	helm4values "helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	helm4util "helm.sh/helm/v4/pkg/chart/v2/util"

	"gitops-build/internal/chart"
	"gitops-build/internal/manifest"
)

// resolveAsHelm4 settles which subcharts are on and what the values are, by Helm 4's rules.
func (j *job) resolveAsHelm4(ctx context.Context) (err error) {
	j.warnings = chart.HelmWarnings(func() {
		if j.chart, err = convert(j.Chart.Helm(j.subcharts()), loadAsHelm4); err != nil {
			return
		}
		j.chart.Metadata.Version = j.chartVersion()
		if j.Defaults != nil {
			j.chart.Values = manifest.Clone(j.Defaults)
		}
		values := manifest.Clone(j.Values)
		if err = explainDependencies(helm4util.ProcessDependencies(j.chart, values)); err == nil {
			j.values, err = helm4values.CoalesceValues(j.chart, values)
			err = explainValues(err)
		}
	})
	if err == nil && !j.SkipSchema {
		err = j.checkSchema(ctx, helm4values.ValidateAgainstSchema(j.chart, j.values))
	}
	return err
}

func loadAsHelm4(from *helm3chart.Chart, to *chartv2.Chart) error {
	metadata, err := json.Marshal(from.Metadata)
	if err == nil {
		err = json.Unmarshal(metadata, &to.Metadata)
	}
	if err != nil {
		return err
	}
	to.Values, err = helm4Defaults(from)
	return err
}

// helm4Defaults returns a chart's values.yaml with all its documents. Helm 3's loader has read only the first.
func helm4Defaults(c *helm3chart.Chart) (manifest.Map, error) {
	for _, file := range c.Raw {
		if file.Name == "values.yaml" && bytes.Contains(file.Data, []byte("\n---")) {
			values, _, err := ParseValues(c.Name()+"/values.yaml", file.Data, Helm4)
			return values, err
		}
	}
	return c.Values, nil
}

// convert copies a tree of charts to the type that the engine takes. complete sets each chart's metadata.
func convert(c *helm3chart.Chart, complete func(from *helm3chart.Chart, to *chartv2.Chart) error) (*chartv2.Chart, error) {
	converted := &chartv2.Chart{Templates: convertFiles(c.Templates), Files: convertFiles(c.Files), Schema: c.Schema}
	if err := complete(c, converted); err != nil {
		return nil, err
	}
	for _, subchart := range c.Dependencies() {
		child, err := convert(subchart, complete)
		if err != nil {
			return nil, err
		}
		converted.AddDependency(child)
	}
	return converted, nil
}

func convertFiles(files []*helm3chart.File) []*common.File {
	converted := make([]*common.File, len(files))
	for i, file := range files {
		converted[i] = &common.File{Name: file.Name, Data: file.Data}
	}
	return converted
}
