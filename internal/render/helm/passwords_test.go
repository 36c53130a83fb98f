package helm

import (
	"strings"
	"testing"

	"gitops-build/internal/testkit/fixture"
)

func secretOf(expression string) map[string]string {
	const head = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n"
	return map[string]string{"secret.yaml": head + "  key: '" + expression + "'"}
}

func TestATokenOfManyCallsIsReplayedWhole(t *testing.T) {
	for name, piece := range map[string]string{
		"hex digits":          `{{ mod (randNumeric 4 | atoi) 16 | printf "%x" }}`,
		"bits":                `{{ mod (randInt 0 5) 2 }}`,
		"pieces of any width": `{{ randInt 0 120 }}`,
		"any character":       `{{ randAscii 1 | replace "'" "-" }}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			templates := secretOf("{{ range until 32 }}" + piece + "{{ end }}")
			made, err := renderTemplates(t.Context(), t, templates, &Generated{Fill: true})
			if err != nil || len(made.Generated) != 32 {
				t.Fatalf("%d values, %v", len(made.Generated), err)
			}
			for range 5 {
				again, err := renderTemplates(t.Context(), t, templates, &Generated{Values: made.Generated})
				if err != nil || again.IsUnstable || valuesOf(again)["key"] != valuesOf(made)["key"] {
					t.Fatalf("the replay gives %v, want %v (%v)", valuesOf(again), valuesOf(made), err)
				}
			}
		})
	}
}

func TestAPasswordIsKeptOrTheRenderFails(t *testing.T) {
	for _, test := range []struct {
		before, after string
		isKept        bool
	}{
		{`{{ randAlpha 10 }}`, `{{ randAlpha 32 }}`, true},
		{`{{ randAlpha 10 | sha256sum }}`, `{{ randAlpha 32 | sha256sum }}`, true},
		{`db://app:{{ randAlpha 10 }}@db`, `db://app:{{ randAlpha 10 }}@other`, true},
		{`{{ print (randAlpha 6) "!" | shuffle }}`, `{{ print (randAlpha 9) "?" | shuffle }}`, true},
		{`{{ randAlpha 10 }}`, `{{ randAlpha 10 | sha256sum }}`, false},
		{`{{ randAlpha 10 | sha256sum | trunc 16 }}`, `{{ randAlpha 10 | sha256sum | trunc 32 }}`, false},
		{`{{ randAlpha 10 }}`, `{{ randAlpha 10 | b64enc }}`, false},
		{`{{ randAlpha 10 }}`, `{{ randAlpha 10 }}Aa1`, false},
		{`{{ randAlpha 16 }}-Aa1`, `{{ randAlpha 16 | lower }}-Aa1`, false},
		{`{{ randAlpha 10 }}`, `{{ derivePassword 1 "long" "a" "b" "c" }}`, false},
	} {
		made, err := renderTemplates(t.Context(), t, secretOf(test.before), &Generated{Fill: true})
		if err != nil {
			t.Fatal(err)
		}
		upgraded, err := renderTemplates(t.Context(), t, secretOf(test.after), &Generated{Values: made.Generated})
		if !test.isKept {
			fixture.WantError(t, err, "Secret/a stringData.key cannot be kept")
		} else if err != nil || !keepsPassword(made, upgraded) {
			t.Errorf("%s gives %v, after %v (%v)", test.after, valuesOf(upgraded), valuesOf(made), err)
		}
	}
}

// keepsPassword reports whether a render has the same key as another, apart from the host of a URL.
func keepsPassword(before, after Rendered) bool {
	old, _, _ := strings.Cut(valuesOf(before)["key"], "@")
	kept, _, _ := strings.Cut(valuesOf(after)["key"], "@")
	return old == kept
}

func TestALoginMayGetAnotherUser(t *testing.T) {
	for _, login := range []string{
		`{{ htpasswd "USER" (randAlpha 12) }}`, `{{ print "USER:" (randAlpha 12) | b64enc }}`,
	} {
		made, err := renderTemplates(t.Context(), t, secretOf(login), &Generated{Fill: true})
		if err != nil {
			t.Fatal(err)
		}
		file := &Generated{Values: made.Generated, Fill: true}
		renamed, err := renderTemplates(t.Context(), t, secretOf(strings.Replace(login, "USER", "b", 1)), file)
		if err != nil || renamed.Generated[0].Answer != made.Generated[0].Answer || keepsPassword(made, renamed) {
			t.Errorf("%s gives %v, %v", login, renamed.Generated, err)
		}
	}
}
