package git_test

import (
	"testing"

	"gitops-build/internal/git"
)

func TestWithoutLogin(t *testing.T) {
	for address, want := range map[string]string{
		"https://user:p@ss/word@example.com/a.git": "https://example.com/a.git",
		"https://token@example.com/a?access=1":     "https://example.com/a",
		"git@example.com:acme/a.git":               "ssh://example.com/acme/a.git",
		"ssh://git@example.com:22/a":               "ssh://example.com:22/a",
		"/srv/git/a":                               "/srv/git/a",
	} {
		if got := git.WithoutLogin(address); got != want {
			t.Errorf("%s gives %s, want %s", address, got, want)
		}
	}
}
