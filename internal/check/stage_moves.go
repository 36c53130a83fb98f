package check

import (
	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/render/stages"
)

func init() { register("stage_moves", Replacement, stageMoves, finding.StageMoved) }

// stageMoves reports what would be deleted, or no longer be found, because the stages have changed.
func stageMoves(p *Pass) error {
	if len(p.Before.UnitsOf(cluster.Stage)) == 0 || len(p.After.Objects) == 0 {
		return nil
	}
	if len(p.After.UnitsOf(cluster.Stage)) == 0 {
		p.Report(finding.New(finding.StageMoved,
			"the stages are gone, so a Kustomization that reads one of them would fail").
			WithFix("pass --stages, or first move the cluster back to one Kustomization"))
		return nil
	}
	earlier := p.Before.Objects.ByID()
	for _, object := range p.After.Objects {
		old, existed := earlier[object.ID]
		if existed && stages.Rank(object) > stages.Rank(old) && !cluster.IsPruneDisabled(old) {
			p.Report(finding.New(finding.StageMoved,
				"%s moves from the stage %s to %s, so Flux deletes it and creates it again",
				object.ID, old.Owner, object.Owner).On(object).
				WithFix("to keep it, first publish it with the annotation " + pruneDisabled))
		}
	}
	return nil
}
