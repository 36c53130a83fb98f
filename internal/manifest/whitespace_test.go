package manifest_test

import (
	"strings"
	"testing"

	"gitops-build/internal/manifest"
)

func TestWhitespaceIsBlamedOnlyWhereItChangesTheStructure(t *testing.T) {
	// _ stands for a no-break space.
	for text, want := range map[string]string{
		"a:\n__b: c":              "a:2: the line has a no-break space",
		"a:\n\u202fb: c":          "a:2: the line has a no-break space",
		"a:\n  b:_c":              "a:2: the line has a no-break space",
		"a:_b\nc: d":              "a:1: the line has a no-break space",
		"a:\n- name:_b":           "a:2: the line has a no-break space",
		"a:\n  - b\n   _- c":      "a:2: the line has a no-break space",
		"{a:_b}":                  "a:1: the line has a no-break space",
		"a: _|\n  b":              "a:1: the line has a no-break space",
		"a:\n\tb: c":              "a:2: invalid YAML: the line is indented with a tab",
		"a: |\n  b\n  \tc\nd: @e": "a:4: invalid YAML: found character",
		"a: |\n  _b\nd: @e":       "a:3: invalid YAML: found character",
		"- Note:_text\n- _a":      "",
		"a: b:_c #_d\n'_e': f":    "",
	} {
		_, err := manifest.Document{File: "a", Line: 1, Text: []byte(strings.ReplaceAll(text, "_", "\u00a0"))}.Nodes()
		if (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

// FuzzWhitespace checks that a no-break space is blamed only where there is one.
func FuzzWhitespace(f *testing.F) {
	f.Add("a:\n\u00a0b: c\n")
	f.Add("a:\u00a0b\r\nc: d\n\t- e")
	f.Add("\xc2")
	f.Fuzz(func(t *testing.T, text string) {
		document := manifest.Document{File: "a", Line: 1, Text: []byte(text)}
		if _, err := document.Nodes(); err != nil && strings.Contains(err.Error(), "no-break") && !strings.ContainsAny(text, "\u00a0\u202f\u2007") {
			t.Errorf("%q gives %v", text, err)
		}
	})
}
