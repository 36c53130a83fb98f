package check

import (
	"errors"
	"slices"
	"testing"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/testkit/fixture"
)

// registerOnly replaces the checks for one test, which must not be parallel.
func registerOnly(t *testing.T) {
	all := registered
	registered = nil
	t.Cleanup(func() { registered = all })
}

// reports returns a check that reports one finding, with a message and the name of its unit.
func reports(code finding.Code, message string) func(*Pass) error {
	return func(p *Pass) error {
		text := message
		if p.Unit != nil {
			text += " of " + p.Unit.Name
		}
		p.Report(finding.New(code, "%s", text))
		return nil
	}
}

func messagesOf(result Result) []string {
	var messages []string
	for _, f := range result.Findings {
		messages = append(messages, f.Message)
	}
	return messages
}

func twoUnits() *cluster.Index {
	seen := func(text string) finding.List { return finding.List{finding.New(finding.PatchUnmatched, "%s", text)} }
	return cluster.NewIndex(&cluster.State{
		Units:    []*cluster.Unit{{Name: "a"}, {Name: "b", Build: cluster.Build{Findings: seen("build of b")}}},
		Findings: seen("render"),
	})
}

func TestRenderedRunsPhaseByPhaseAndRowByRow(t *testing.T) {
	registerOnly(t)
	register("later row", Objects, reports(finding.EmptyOutput, "later row"), finding.EmptyOutput)
	register("earlier row", Objects, reports(finding.NamespaceMissing, "earlier row"), finding.NamespaceMissing)
	register("units", Units, reports(finding.DependencyCycle, "units"), finding.DependencyCycle)
	register("definition", UnitDefinition, reports(finding.PathMissing, "definition"), finding.PathMissing)
	register("objects", UnitObjects, reports(finding.VariableUnset, "objects"), finding.VariableUnset)
	register("not yet", Admission, reports(finding.InvalidObject, "not yet"), finding.InvalidObject)

	result, err := Rendered(t.Context(), Pass{After: twoUnits()})
	want := []string{
		"objects of a", "build of b", "objects of b", "definition of a", "definition of b", "units", "render",
		"earlier row", "later row",
	}
	if got := messagesOf(result); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestACheckThatCannotTellFailsThePhase(t *testing.T) {
	registerOnly(t)
	register("finds", Admission, reports(finding.VariableUnset, "found before"), finding.VariableUnset)
	register("fails", Admission, func(*Pass) error { return errors.New("it cannot tell") }, finding.GitIgnored)
	result, err := Run(t.Context(), Admission, Pass{After: twoUnits()})
	fixture.WantError(t, err, "it cannot tell")
	if got := messagesOf(result); !slices.Equal(got, []string{"found before"}) {
		t.Errorf("got %q", got)
	}
}

func TestACheckIsSkippedOnlyIfAllItsCodesAreOff(t *testing.T) {
	registerOnly(t)
	register("off", Export, func(*Pass) error { return errors.New("it has run") }, finding.PlaintextSecret)
	register("partly off", Export, func(p *Pass) error {
		p.Report(finding.New(finding.PlaintextSecret, "off"), finding.New(finding.TagMisleading, "on"))
		return nil
	}, finding.PlaintextSecret, finding.TagMisleading)
	policy := finding.Policy{Severities: map[finding.Code]finding.Severity{finding.PlaintextSecret: finding.Off}}
	result, err := Run(t.Context(), Export, Pass{Policy: policy, After: twoUnits()})
	result.Findings = policy.Judge(result.Findings)
	if got := messagesOf(result); err != nil || !slices.Equal(got, []string{"on"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
