package check

import (
	"gitops-build/internal/finding"
	"gitops-build/internal/verify"
)

func init() { register("immutable", Changes, immutableFields, finding.ImmutableChanged) }

// immutableFields reports each change that the cluster refuses to make in place.
func immutableFields(p *Pass) error {
	objects := p.After.Objects.ByID()
	for _, danger := range p.Comparison.Dangers {
		if danger.Kind == verify.Immutable {
			p.Report(finding.New(finding.ImmutableChanged,
				"%s %s, so Flux would stop at it", danger.ID, danger.Message).
				On(objects[danger.ID]).About(danger.ID).
				WithFix("rename the object, or let Flux delete and recreate it with the annotation " +
					"kustomize.toolkit.fluxcd.io/force: enabled"))
		}
	}
	return nil
}
