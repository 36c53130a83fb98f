package check

import "gitops-build/internal/finding"

func init() { register("unset_variables", UnitObjects, unsetVariables, finding.VariableUnset) }

// unsetVariables reports each variable that a unit's objects use, and that has neither a value nor a default.
func unsetVariables(p *Pass) error {
	for _, use := range p.Unit.Build.UnsetVariables {
		isEmptied := p.After.Flux().EmptiesUnsetVariables()
		// Before 2.9, Flux's own CRDs have such text in their descriptions.
		if use.ID.IsCRD() && isEmptied {
			continue
		}
		outcome := "fails, or before 2.9 leaves it empty"
		if isEmptied {
			outcome = "leaves it empty"
		}
		name := use.Variable
		f := aboutUnit(p.Unit, finding.VariableUnset,
			"has no value for ${%s} in %s, so Flux %s", name, use.ID, outcome).
			At(use.File, use.Line).Because(name+use.File).
			WithFix("set it in postBuild, give it a default as in ${%s:=value}, or write $${%s} to keep it",
				name, name)
		f.Missing.Name = name
		f.IsGuess = isEmptied
		p.Report(f)
	}
	return nil
}
