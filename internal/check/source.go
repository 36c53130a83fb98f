package check

import (
	"path"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
)

func init() {
	register("source", UnitDefinition, wrongSource, finding.PathMissing, finding.ReferenceMissing)
}

// wrongSource reports a unit whose sourceRef or path leads nowhere.
func wrongSource(p *Pass) error {
	source := p.Unit.Source
	name := source.ID.Kind + " " + path.Join(source.ID.Namespace, source.ID.Name)
	if source.IsOfOtherKind {
		p.Report(aboutUnit(p.Unit, finding.ReferenceMissing,
			"has the source %s, and the cluster's source of that name is of another kind", name).
			WithFix("correct sourceRef.kind"))
	}
	if source.IsMissing {
		gap, _ := p.After.NotFollowed(p.Unit)
		f := aboutUnit(p.Unit, finding.ReferenceMissing, "cannot be applied: %s", gap.Reason).
			WithFix("correct sourceRef.name, or restore the directory")
		f.IsUncertain = p.Unit.Policy.IsSuspended
		p.Report(f)
	}
	if source.LacksPath {
		f := aboutUnit(p.Unit, finding.PathMissing,
			"has the path %s, which its source %s does not have", source.Path, name).
			WithFix("correct spec.path, and check that no .sourceignore or sparseCheckout leaves it out")
		// Flux reads the path only when the unit is resumed.
		f.IsUncertain = p.Unit.Policy.IsSuspended
		p.Report(f)
	}
	return nil
}

// hasWrongSource reports whether wrongSource has a finding for a unit. That explains its other troubles.
func hasWrongSource(unit *cluster.Unit) bool {
	return unit.Source.IsOfOtherKind || unit.Source.IsMissing || unit.Source.LacksPath
}
