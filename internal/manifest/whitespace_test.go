package manifest_test

import (
	"strings"
	"testing"

	"gitops-build/internal/manifest"
)

// FuzzWhitespace checks that a no-break space is blamed only where there is one.
func FuzzWhitespace(f *testing.F) {
	f.Add("a:\n\u00a0b: c\n")
	f.Add("a:\u00a0b\r\nc: d\n\t- e")
	f.Fuzz(func(t *testing.T, text string) {
		document := manifest.Document{File: "a", Line: 1, Text: []byte(text)}
		if _, err := document.Nodes(); err != nil && strings.Contains(err.Error(), "U+00A0") && !strings.Contains(text, "\u00a0") {
			t.Errorf("%q gives %v", text, err)
		}
	})
}
