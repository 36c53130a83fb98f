package finding_test

import (
	"slices"
	"testing"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

func invalid(name, field, message string) finding.Finding {
	return finding.New(finding.InvalidObject, "%s", message).About(manifest.ID{Kind: "Pod", Name: name}).In(field)
}

func TestAFindingIsKnownByItsCodeObjectAndField(t *testing.T) {
	base := finding.Baseline{
		Findings: finding.List{invalid("a", "port", "second"), invalid("old", "name", "").At("a.yaml", 1)},
		Renamed:  map[manifest.ID]manifest.ID{{Kind: "Pod", Name: "old"}: {Kind: "Pod", Name: "new"}},
	}
	unknown := invalid("a", "port", "second")
	unknown.Code = finding.UnknownField
	for name, test := range map[string]struct {
		findings finding.List
		want     []bool
	}{
		"reworded and moved": {finding.List{invalid("a", "port", "other").At("b.yaml", 9)}, []bool{true}},
		"renamed":            {finding.List{invalid("new", "name", "")}, []bool{true}},
		"another field":      {finding.List{invalid("a", "name", "second")}, []bool{false}},
		"another object":     {finding.List{invalid("b", "port", "second")}, []bool{false}},
		"another code":       {finding.List{unknown}, []bool{false}},
		"one more": {
			finding.List{invalid("a", "port", "first"), invalid("a", "port", "second")}, []bool{false, true},
		},
	} {
		var got []bool
		for _, f := range base.Mark(test.findings) {
			got = append(got, f.IsExisting)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestAnExistingFindingIsNeverAnError(t *testing.T) {
	findings := finding.List{invalid("a", "", ""), finding.New(finding.BuildFailed, "")}
	policy := finding.Policy{Strict: true, Fatal: []finding.Code{finding.BuildFailed}}
	for _, f := range policy.Judge(finding.Baseline{Findings: findings}.Mark(findings)) {
		if f.Severity != finding.Warning || f.IsFatal {
			t.Errorf("got %+v", f)
		}
	}
}
