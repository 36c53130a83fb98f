package validate

import (
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
)

func TestEachRuleNamesItsField(t *testing.T) {
	validator := New(Cluster{Index: outside(nil), Settings: Settings{Minor: 34}}, &Schemas{})
	for _, mistake := range fixture.Mistakes(t) {
		result := validator.Validate(t.Context(), manifest.Draft{Fields: mistake.Object}.Object(), Options{})
		problems := slices.DeleteFunc(result.Problems,
			func(p Problem) bool { return p.Code == finding.ReferenceMissing })
		isFound := slices.ContainsFunc(problems, func(p Problem) bool { return strings.HasSuffix(p.Field, mistake.Field) })
		if isFound != (mistake.Field != "") {
			t.Errorf("%s: want a problem in %q, got %v", mistake.Name, mistake.Field, problems)
		}
	}
}

// FuzzValidate checks that each problem of any object has a code and a message.
func FuzzValidate(f *testing.F) {
	for _, mistake := range fixture.Mistakes(f) {
		f.Add(manifest.Finish([]manifest.Draft{{Fields: mistake.Object}}).YAML())
	}
	validator := New(Cluster{Index: outside(nil), Settings: Settings{Minor: 34}}, &Schemas{})
	f.Fuzz(func(t *testing.T, data []byte) {
		drafts, _ := manifest.Parse("", data)
		for _, draft := range drafts {
			for _, problem := range validator.Validate(t.Context(), draft.Object(), Options{}).Problems {
				if problem.Code == "" || problem.Text == "" {
					t.Errorf("%q has the problem %+v", data, problem)
				}
			}
		}
	})
}
