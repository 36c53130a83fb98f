package check

import (
	"slices"
	"strings"

	"gitops-build/internal/finding"
	"gitops-build/internal/reconcile"
)

// model returns the model of After.
func (p *Pass) model() *reconcile.Model { return p.Models.Of(p.After) }

// hasBase reports whether there is a base with objects, and so evidence of what works in the cluster.
func (p *Pass) hasBase() bool { return p.Before != nil && len(p.Before.Objects) > 0 }

// baseModel returns the model of Before, or nil unless hasBase.
func (p *Pass) baseModel() *reconcile.Model {
	if !p.hasBase() {
		return nil
	}
	return p.Models.Of(p.Before)
}

// change returns the way from the base to After, or nil unless hasBase.
func (p *Pass) change() *reconcile.Change {
	if !p.hasBase() {
		return nil
	}
	return p.Models.Between(p.Before, p.After)
}

// liveModel is the model of After, with what stays in the cluster although it has left the repository.
func (p *Pass) liveModel() *reconcile.Model {
	if !p.hasBase() {
		return p.model()
	}
	return p.change().Live()
}

// reportBeside reports findings of the Admission phase, which does not run on the base. Those that atBase has too are
// left out, unless the report counts them.
func (p *Pass) reportBeside(atBase, findings finding.List) {
	findings = finding.Baseline{Findings: atBase, Renamed: p.Comparison.Renamed()}.Mark(findings)
	isHidden := func(f finding.Finding) bool { return f.IsExisting && !p.Policy.CountsExisting }
	p.Report(slices.DeleteFunc(findings, isHidden)...)
}

// reportNew is reportBeside for a check that looks at each side alone.
func (p *Pass) reportNew(find func(*reconcile.Model) finding.List) {
	findings := find(p.model())
	var atBase finding.List
	if len(findings) > 0 && p.hasBase() {
		atBase = find(p.baseModel())
	}
	p.reportBeside(atBase, findings)
}

// onObject returns a finding whose message starts with an object, and which lies where that comes from.
func onObject(object *reconcile.Object, code finding.Code, format string, args ...any) finding.Finding {
	return finding.New(code, "%s "+format, append([]any{object.ID}, args...)...).On(object.Object)
}

// onApplier is onObject for the definition of an applier, which a root may lack.
func onApplier(a *reconcile.Applier, code finding.Code, format string, args ...any) finding.Finding {
	f := finding.New(code, "%s "+format, append([]any{a}, args...)...).About(a.ID)
	if a.Definition != nil {
		return f.On(a.Definition.Object)
	}
	return f
}

// hasVariable reports whether a text may still hold one of Flux's variables.
func hasVariable(text string) bool { return strings.Contains(text, "${") }
