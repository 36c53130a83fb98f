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
		{`{{ randAlpha 10 }}`, `db://app:{{ randAlpha 10 }}@db`, true},
		{`{{ print (randAlpha 6) "!" | shuffle }}`, `{{ print (randAlpha 9) "?" | shuffle }}`, true},
		{`{{ randAlpha 10 }}`, `{{ randAlpha 10 | sha256sum }}`, false},
		{`{{ randAlpha 10 | sha256sum | trunc 16 }}`, `{{ randAlpha 10 | sha256sum | trunc 32 }}`, false},
		{`{{ randAlpha 10 }}`, `{{ randAlpha 10 | b64enc }}`, false},
	} {
		made, err := renderTemplates(t.Context(), t, secretOf(test.before), &Generated{Fill: true})
		if err != nil {
			t.Fatal(err)
		}
		upgraded, err := renderTemplates(t.Context(), t, secretOf(test.after), &Generated{Values: made.Generated})
		if !test.isKept {
			fixture.WantError(t, err, "Secret/a stringData.key cannot be kept")
		} else if err != nil || !strings.Contains(valuesOf(upgraded)["key"], valuesOf(made)["key"]) {
			t.Errorf("%s gives %v, after %v (%v)", test.after, valuesOf(upgraded), valuesOf(made), err)
		}
	}
}

func TestALoginMayGetAnotherUser(t *testing.T) {
	made, err := renderTemplates(t.Context(), t, secretOf(`{{ htpasswd "a" (randAlpha 12) }}`), &Generated{Fill: true})
	if err != nil {
		t.Fatal(err)
	}
	file := &Generated{Values: made.Generated, Fill: true}
	renamed, err := renderTemplates(t.Context(), t, secretOf(`{{ htpasswd "b" (randAlpha 12) }}`), file)
	hasNewUser := strings.HasPrefix(valuesOf(renamed)["key"], "b:")
	if err != nil || renamed.Generated[0].Answer != made.Generated[0].Answer || !hasNewUser {
		t.Errorf("got %v, %v", renamed.Generated, err)
	}
}
