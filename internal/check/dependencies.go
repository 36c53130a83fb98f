package check

import "gitops-build/internal/finding"

func init() { register("dependencies", UnitDefinition, missingDependencies, finding.DependencyMissing) }

// missingDependencies reports each entry of dependsOn that names nothing.
func missingDependencies(p *Pass) error {
	if p.Unit.IsInOtherCluster() {
		return nil
	}
	for _, dependency := range p.Unit.DependsOn {
		id := dependency.ID
		if dependency.HasUnknownVariable || p.After.Unit(id) != nil || p.After.IsOutside(id) {
			continue
		}
		p.Report(aboutUnit(p.Unit, finding.DependencyMissing,
			"depends on %s, which this cluster does not have, so it never reconciles", id).Because(id.String()).
			WithFix("correct the name or namespace in dependsOn; " +
				"if another repository defines it, pass it with --with-objects"))
	}
	return nil
}
