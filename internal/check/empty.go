package check

import "gitops-build/internal/finding"

func init() { register("empty", Objects, emptyOutput, finding.EmptyOutput) }

// emptyOutput reports a State without objects. Flux prunes whatever an artifact lacks.
func emptyOutput(p *Pass) error {
	if len(p.After.Objects) == 0 && !p.After.HasFailedUnit() {
		p.Report(finding.New(finding.EmptyOutput, "there are no objects, and Flux would prune all that it has applied").
			WithFix("check the target's path and values, or pass --allow empty-output"))
	}
	return nil
}
