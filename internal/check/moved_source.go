package check

import (
	"cmp"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
)

func init() { register("moved_source", Replacement, movedSource, finding.SourceGuessed) }

// movedSource reports a change that keeps a cluster's paths working only because we guess where its source starts.
func movedSource(p *Pass) error {
	if p.Before.Root().Kind != cluster.Kustomization || p.After.Root().Kind != cluster.Kustomization {
		return nil
	}
	// The guess rests on the root's objects.
	if p.Before.HasFailedRoot() || p.After.HasFailedRoot() {
		return nil
	}
	before := cmp.Or(p.Before.Bootstrap.GuessedTop, "the top")
	after := cmp.Or(p.After.Bootstrap.GuessedTop, "the top")
	if before != after {
		p.Report(finding.New(finding.SourceGuessed,
			"the paths of its Kustomizations now start at %s, and at the base they started at %s", after, before).
			As(finding.Warning).WithFix("correct the paths; or if the bootstrap source moves too, allow this finding"))
	}
	return nil
}
