package manifest_test

import (
	"regexp"
	"strings"
	"testing"

	"gitops-build/internal/manifest"
)

func FuzzMatches(f *testing.F) {
	f.Add("a*b*", "a/xb")
	f.Add("a*a", "a")
	f.Add("[a]", "[a]")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		expression, err := regexp.Compile(`(?s)\A` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + `\z`)
		text = strings.ToValidUTF8(text, "")
		if err == nil && manifest.Matches(pattern, text) != expression.MatchString(text) {
			t.Fatalf("%q on %q gives %v", pattern, text, manifest.Matches(pattern, text))
		}
	})
}
