package check

import "gitops-build/internal/finding"

func init() { register("unknown_variables", Objects, unknownVariables, finding.VariableUnknown) }

// unknownVariables reports each variable that stays as a placeholder.
func unknownVariables(p *Pass) error {
	for _, gap := range p.After.UnknownVariables() {
		p.Report(finding.New(finding.VariableUnknown, "${%s} stays as a placeholder in %s: %s",
			gap.Name, gap.Object, gap.Reason).About(gap.Object).In(gap.Name).Because(gap.Name).
			WithFix("give it a value with --substitute, or its object with --with-objects"))
	}
	return nil
}
