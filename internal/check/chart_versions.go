package check

import (
	"maps"
	"reflect"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
)

func init() {
	register("chart_versions", Changes, unchangedChartVersions, finding.ChartVersionUnchanged)
}

// unchangedChartVersions reports each release whose objects change with a chart that Flux does not build again.
func unchangedChartVersions(p *Pass) error {
	if !p.hasBase() {
		return nil
	}
	c := p.change()
	for _, release := range c.After.Appliers {
		old := c.Before.Applier(release.ID)
		chart := release.Chart()
		if old == nil || !chart.NeedsNewVersion || !old.Chart().NeedsNewVersion || c.Deleted(old.ID) != nil {
			continue
		}
		isEdited := chart.Version == old.Chart().Version && chart.Digest != old.Chart().Digest
		// Any change to the HelmChart makes source-controller build it again.
		if isEdited && reflect.DeepEqual(chartSpecOf(old), chartSpecOf(release)) && c.Alters(release) {
			f := onApplier(release, finding.ChartVersionUnchanged, "does not get this change: its chart %s is "+
				"edited and is still version %s, so Flux keeps the one that it has built", chart.Name, chart.Version).
				Because(chart.Digest).
				WithFix("raise version in Chart.yaml, or set reconcileStrategy: Revision in chart.spec")
			// The author may mean to release the edit with a later version.
			f.IsGuess = true
			p.Report(f)
		}
	}
	return nil
}

// chartSpecOf leaves out the fields that have their defaults.
func chartSpecOf(release *reconcile.Applier) manifest.Map {
	spec := manifest.GetMap(release.Spec(), "chart", "spec")
	if chart := release.HelmChart(); chart != nil {
		spec = chart.Spec()
	}
	spec = maps.Clone(spec)
	maps.DeleteFunc(spec, func(_ string, value any) bool { return value == "ChartVersion" || value == "*" })
	return spec
}
