package verify

import (
	"reflect"
	"testing"
)

// FuzzEmbedded checks that a comment after YAML in a string leaves its values alone.
func FuzzEmbedded(f *testing.F) {
	f.Add("a: &x [1, {b: 0x1f}]\nc: *x\n---\n- d: 1.0\n")
	f.Add(`{"a": [1e3, null]}`)
	f.Fuzz(func(t *testing.T, text string) {
		plain, isEmbedded := parseEmbedded("a.yaml", text+"\n")
		commented, isStillEmbedded := parseEmbedded("a.yaml", text+"\n---\n# comment\n")
		if isEmbedded && isStillEmbedded && !reflect.DeepEqual(plain, commented) {
			t.Errorf("%q is %v, and with a comment %v", text, plain, commented)
		}
	})
}
