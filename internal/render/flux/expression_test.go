package flux

import (
	"strings"
	"testing"
)

// FuzzExpressions checks that only whole expressions are edited, and that no other text is lost.
func FuzzExpressions(f *testing.F) {
	f.Add("a ${B:=${C}} $${D} ${E/a/b} ${F")
	f.Fuzz(func(t *testing.T, text string) {
		same := replaceExpressions(text, func(expression string) string {
			if !strings.HasPrefix(expression, "${") || !strings.HasSuffix(expression, "}") {
				t.Errorf("%q is not an expression", expression)
			}
			variablesIn(expression)
			return expression
		})
		if same != text {
			t.Errorf("%q becomes %q", text, same)
		}
	})
}
