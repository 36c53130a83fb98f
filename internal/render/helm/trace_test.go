package helm

import (
	"strings"
	"testing"
)

// A target with generated values is traced, and one without is not.
func TestTracingChangesNoResult(t *testing.T) {
	for _, expression := range []string{
		`toYaml (dict "a" (list 1 nil "x y"))`, `toYamlPretty (dict "a" (list 1))`, `toJson .Values.missing`, `toToml (dict "a" 1)`, `mustToJson "<a>"`,
		`(fromYaml "a: [").Error`, `(fromYaml "a: 1").a | typeOf`, `fromYamlArray "[1]" | first`, `fromJson "{}" | typeOf`, `fromJsonArray "[2]" | toString`,
		`(fromToml "a = 1").a | typeOf`, `printf "%d %v %T" 1 nil 2.0`, `print`, `println 1 "a"`, `html "<" 1`, `js "'"`, `urlquery "a b"`,
		`quote nil .Values.missing`, `add 1 2 3`, `trunc 2 "abc"`, `(semver "1.2.3").Minor`, `getHostByName "localhost"`,
		`fromYaml 1`, `toYaml`, `mustToJson (float64 "NaN")`, `mustToYaml 1`, `env "HOME"`, `first 1`, `substr 5 9 "abc"`,
	} {
		plain, plainErr := renderTemplates(t.Context(), t, configMapOf(expression), nil)
		traced, tracedErr := renderTemplates(t.Context(), t, configMapOf(expression), &Generated{})
		switch {
		case (plainErr == nil) != (tracedErr == nil):
			t.Errorf("%s: the errors are %v, and traced %v", expression, plainErr, tracedErr)
		case plainErr != nil:
			if position, _, _ := strings.Cut(plainErr.Error(), " "); !strings.HasPrefix(tracedErr.Error(), position) {
				t.Errorf("%s: the errors are %v, and traced %v", expression, plainErr, tracedErr)
			}
		case string(plain.Documents[0].Whole.Text) != string(traced.Documents[0].Whole.Text):
			t.Errorf("%s: got %s, and traced %s", expression, plain.Documents[0].Whole.Text, traced.Documents[0].Whole.Text)
		}
	}
}

func TestCopyingFunctionsExist(t *testing.T) {
	for _, name := range copyingFunctions {
		if sprigFunctions[name] == nil {
			t.Errorf("sprig has no function %s", name)
		}
	}
}
