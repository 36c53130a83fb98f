package check

import "gitops-build/internal/finding"

func init() { register("unbuildable", UnitObjects, unbuildable, finding.FluxUnbuildable) }

// unbuildable reports a directory that Flux reads from Git, and would refuse to build.
func unbuildable(p *Pass) error {
	if len(p.Unit.Build.BeyondFlux) == 0 || p.After.IsPublished(p.Unit) {
		return nil
	}
	step := p.Unit.Build.BeyondFlux[0]
	p.Report(aboutUnit(p.Unit, finding.FluxUnbuildable,
		"needs the %s at %s, and Flux runs neither helmCharts nor plugins", step.Kind, step.Place).
		At(step.File, step.Line).
		WithFix("publish the cluster with push --recursive, and set to in the config file; or use a HelmRelease"))
	return nil
}
