package check

import (
	"cmp"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
	"gitops-build/internal/verify"
)

// Unstable returns a finding for each object that has marks. valueFor names the
// value that decides a template's key, or gives "".
func Unstable(marks []verify.SkippedField, valueFor func(origin, key string) string) []manifest.Finding {
	var findings []manifest.Finding
	for len(marks) > 0 {
		first := marks[0]
		var paths, values []string
		for ; len(marks) > 0 && marks[0].ID == first.ID; marks = marks[1:] {
			paths = append(paths, cmp.Or(marks[0].Path.String(), "whether it exists"))
			if value := valueFor(first.Origin, marks[0].Path.Last()); value != "" && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
		fix := "give it fixed values"
		if len(values) > 0 {
			fix = "set " + strings.Join(values, ", ") + " in an encrypted values file"
		}
		allow := first.ID.Kind + "/" + first.ID.Name
		if first.OtherName != "" {
			allow = first.ID.Kind + "/" + first.StableName() + "*"
		}
		findings = append(findings, manifest.NewFinding(manifest.UnstableOutput, manifest.SeverityError,
			"%s (%s) differs from one render to the next in %s", first.ID, first.Origin, strings.Join(paths, ", ")).
			About(first.ID).At(first.Origin, first.Line).WithFix("%s, or pass --allow unstable-output:%s", fix, allow))
	}
	return findings
}
