package check

import (
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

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
		f := aboutUnit(p.Unit, finding.DependencyMissing,
			"depends on %s, which this cluster does not have, so it never reconciles", id).Because(id.String()).
			WithFix("correct the name or namespace in dependsOn; " +
				"if another repository defines it, pass it with --with-objects")
		f.Missing = id
		p.Report(weighDependency(p, f))
	}
	return nil
}

// weighDependency takes the base as evidence, as for any other reference.
func weighDependency(p *Pass, f finding.Finding) finding.Finding {
	id := f.Missing
	if p.Before == nil {
		// A unit that has failed may define any other.
		f.IsUncertain = p.After.HasFailedUnit()
		return f
	}
	dependsOnIt := func(unit *cluster.Unit) bool { return unit != nil && dependsOn(unit, id) }
	earlier := p.Before.Unit(p.Unit.ID)
	switch {
	case p.Before.Unit(id) != nil && cluster.IDsLostToGaps(p.Before, p.After)[id]:
		return f.As(finding.Off)
	case p.Before.Unit(id) != nil:
	case dependsOnIt(earlier):
		f.IsExisting = true
	case slices.ContainsFunc(p.Before.Units, dependsOnIt):
		return f.As(finding.Off)
	case earlier == nil || !hasDroppedDependency(p, earlier):
		mayBeProvided := p.After.CouldProvide(id.Namespace, p.Unit.Definition)
		f.IsUncertain = mayBeProvided || cluster.IDsLostToGaps(p.After, p.Before)[p.Unit.ID]
	}
	return f
}

func dependsOn(unit *cluster.Unit, id manifest.ID) bool {
	return slices.ContainsFunc(unit.DependsOn, func(dependency cluster.Reference) bool { return dependency.ID == id })
}

// hasDroppedDependency reports whether the unit no longer names a dependency that the base had.
func hasDroppedDependency(p *Pass, earlier *cluster.Unit) bool {
	return slices.ContainsFunc(earlier.DependsOn, func(had cluster.Reference) bool {
		return p.Before.Unit(had.ID) != nil && !dependsOn(p.Unit, had.ID)
	})
}
