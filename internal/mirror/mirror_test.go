package mirror_test

import (
	"strings"
	"testing"

	"gitops-build/internal/mirror"
)

func TestRewrite(t *testing.T) {
	rules := mirror.List{
		"oci://registry.internal=oci://copies.example/all/", "oci://registry.internal/team=oci://team.example",
		"ghcr.io=127.0.0.1:5000", "ssh://git@git.internal/acme/apps=https://git.example/apps",
	}
	for address, want := range map[string]string{
		"oci://registry.internal/charts/web":       "oci://copies.example/all/charts/web",
		"oci://registry.internal/team/web":         "oci://team.example/web",
		"oci://registry.internal/teams/web":        "oci://copies.example/all/teams/web",
		"oci://registry.internal.example/web":      "oci://registry.internal.example/web",
		"oci://registry.internal:5000/web":         "oci://registry.internal:5000/web",
		"https://registry.internal/web":            "https://registry.internal/web",
		"oci://ghcr.io/acme/web":                   "oci://127.0.0.1:5000/acme/web",
		"https://user:secret@ghcr.io/a.yaml?v=1":   "https://127.0.0.1:5000/a.yaml?v=1",
		"https://user:secret@other.example/a.yaml": "https://user:secret@other.example/a.yaml",
		"ssh://git@git.internal/acme/apps.git":     "https://git.example/apps.git",
	} {
		if got := rules.Rewrite(address); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

func TestTheLastOfTwoEqualRulesWins(t *testing.T) {
	rules := mirror.List{"a.example=b.example", "a.example=c.example"}
	if got := rules.Rewrite("oci://a.example/web"); got != "oci://c.example/web" {
		t.Errorf("got %s", got)
	}
}

func TestCheck(t *testing.T) {
	for rule, isValid := range map[string]bool{
		"a=b": true, "a=oci://b": true, "oci://a=b": false, "https://user:secret@a": false, "=b": false, "a=": false,
	} {
		err := mirror.List{rule}.Check()
		if (err == nil) != isValid || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", rule, err)
		}
	}
}
