package kustomization

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"gitops-build/internal/fault"
	"gitops-build/internal/workspace"
)

const chartGenerator = "HelmChartInflationGenerator"

// Chart is an item of helmCharts, or a HelmChartInflationGenerator.
type Chart struct {
	action
	types.HelmChart
	types.HelmGlobals
	// In is the kustomization that its paths are from.
	In *Kustomization
	At Position
	// StatesCRDs is true if includeCRDs is written out, even as false.
	StatesCRDs bool
	// IsPlugin is true for a HelmChartInflationGenerator.
	IsPlugin bool
}

func (c Chart) String() string { return fmt.Sprintf("chart %q (%s)", c.Name, c.At) }

// Inherit returns the chart with the namespace of the nearest kustomization that
// sets one, unless it has its own. Kustomize does that only for helmCharts.
func (c Chart) Inherit(namespace string, asKustomize bool) Chart {
	if !c.IsPlugin || !asKustomize {
		c.Namespace = cmp.Or(c.Namespace, namespace)
	}
	return c
}

// ValuesFiles returns the paths and URLs of the chart's values files, as they are written.
func (c Chart) ValuesFiles() []string {
	return slices.DeleteFunc(append([]string{c.ValuesFile}, c.AdditionalValuesFiles...), func(name string) bool { return name == "" })
}

// Dir returns where kustomize looks for the chart, and would pull it to.
func (c Chart) Dir() string {
	home := workspace.Join(c.In.Dir, cmp.Or(c.ChartHome, types.HelmDefaultHome))
	if c.Repo != "" && c.Version != "" {
		home = filepath.Join(home, c.Name+"-"+c.Version)
	}
	return filepath.Join(home, c.Name)
}

// IsLocal reports whether the chart is in Dir. If not, it must be downloaded.
func (c Chart) IsLocal() (bool, error) {
	if c.Name == "" {
		return false, fault.Errorf("it has no name").WithFix("give the chart's name")
	}
	kind, _, err := c.Files().Stat(c.Dir())
	switch {
	case err == nil && kind == workspace.Dir:
		return true, nil
	case c.Repo != "":
		// A chartHome outside the root, such as /tmp, is only kustomize's place to pull to.
		return false, nil
	case err != nil:
		return false, err
	}
	return false, fault.Errorf("there is no chart directory at %s, and no repo to get it from", c.Files().Name(c.Dir())).
		WithFix("add repo, or correct name or helmGlobals.chartHome")
}

// Charts returns every chart in the tree, with the namespace that it inherits.
func (k *Kustomization) Charts(asKustomize bool) []Chart {
	var charts []Chart
	k.Walk(func(k *Kustomization, namespace string) {
		for _, step := range k.Steps() {
			if chart, ok := step.Action.(Chart); ok {
				charts = append(charts, chart.Inherit(namespace, asKustomize))
			}
		}
	})
	return charts
}

// Files reads the chart and its values. Flux never reads those, so its .sourceignore does not apply to them.
func (c Chart) Files() *workspace.Reader { return c.In.Files.Unfiltered() }
