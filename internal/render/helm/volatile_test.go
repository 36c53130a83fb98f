package helm

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template"
	"text/template/parse"

	"github.com/Masterminds/sprig/v3"
	helmchart "helm.sh/helm/v3/pkg/chart"
)

func TestVolatileFunctionsAreAllListed(t *testing.T) {
	functions := sprig.TxtFuncMap()
	if len(functions) != 211 {
		t.Errorf("sprig now has %d functions; check whether a new one is volatile", len(functions))
	}
	hermetic := sprig.HermeticTxtFuncMap()
	// Helm removes or stubs the first three, and the others only do sums.
	steady := []string{"env", "expandenv", "getHostByName", "dateModify", "date_modify"}
	for name := range functions {
		suspect := hermetic[name] == nil || regexp.MustCompile(`^(rand|gen)`).MatchString(name)
		if suspect && !slices.Contains(volatile, name) && !slices.Contains(steady, name) {
			t.Errorf("%s is not listed as volatile", name)
		}
	}
}

// FuzzProbes holds that probes change no output, and that no volatile call escapes them.
func FuzzProbes(f *testing.F) {
	for _, text := range []string{
		"a {{- now -}} b", "{{/* {{ now }} */}}x", `{{ "}}" | print (now) }}`, "{{ if false }}{{ else if now }}x{{ end }}",
		`{{ '"' }}{{ now }}`, `{{ define "a" }} {{ now }}{{ end }} {{- template "a" }}`, "{{-3 | print now}}", "{{ $now := 1 }}{{ $now }}",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var called, probed bool
		execute := func(text string) (string, error) {
			parsed, err := template.New("").Funcs(template.FuncMap{
				"now":    func() string { called = true; return "noon" },
				"lookup": func(_, _, _, _ string) bool { probed = true; return false },
			}).Parse(text)
			var out strings.Builder
			if err == nil {
				err = parsed.Execute(&out, nil)
			}
			return out.String(), err
		}
		// A long range or a wide printf would take all day.
		if strings.Contains(text, "range") || strings.Contains(text, "printf") {
			return
		}
		want, err := execute(text)
		if err != nil {
			return
		}
		file := &helmchart.File{Data: []byte(text)}
		defer scans.Delete(file)
		s := scanFile(file)
		if got, err := execute(string(s.probed.Data)); got != want || err != nil || called && !probed && !s.unwatched {
			t.Fatalf("%q became %q, and gives %q, %v; called: %v, probed: %v", text, s.probed.Data, got, err, called, probed)
		}
	})
}

// FuzzRewrite holds that a template is still one after it is rewritten.
func FuzzRewrite(f *testing.F) {
	for _, text := range []string{
		`{{ now.Year }}`, `{{ date "|)" now -}}`, `{{ range $k := keys (dict "}}" 1) }}{{ end }}`, `{{ (randInt 1 (randInt 2 3))|print }}`, "{{ keys .a\n}}",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if rewritten, ok := new(rewriter).text([]byte(text)); ok {
			if _, err := (&parse.Tree{Mode: parse.SkipFuncCheck}).Parse(string(rewritten), "", "", map[string]*parse.Tree{}); err != nil {
				t.Fatalf("%q became %q: %v", text, rewritten, err)
			}
		}
	})
}
