package validate

import (
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
)

func TestEachRuleNamesItsField(t *testing.T) {
	validator := New(Cluster{Settings: Settings{Minor: 34}}, &Schemas{})
	for _, mistake := range fixture.Mistakes(t) {
		result := validator.Validate(t.Context(), manifest.Draft{Fields: mistake.Object}.Object(), Options{})
		problems := slices.DeleteFunc(result.Problems, func(p Problem) bool { return p.Code == manifest.ReferenceMissing })
		isFound := slices.ContainsFunc(problems, func(p Problem) bool { return strings.HasSuffix(p.Field, mistake.Field) })
		if isFound != (mistake.Field != "") {
			t.Errorf("%s: want a problem in %q, got %v", mistake.Name, mistake.Field, problems)
		}
	}
}
