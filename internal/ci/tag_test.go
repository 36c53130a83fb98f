package ci_test

import (
	"testing"

	"gitops-build/internal/ci"
	"gitops-build/internal/git"
	"gitops-build/internal/host"
	"gitops-build/internal/testkit/fixture"
)

var head = git.Head{Commit: "0123456789abcdef0123456789abcdef01234567", Branch: "fix/login"}

func TestExpandTag(t *testing.T) {
	findHead := func() (git.Head, error) { return head, nil }
	if tag, err := ci.ExpandTag("{branch}-{shortSha}", findHead); err != nil || tag != "fix-login-0123456" {
		t.Errorf("got %q, %v", tag, err)
	}
	for template, want := range map[string]string{"{gitTag}": "is not known for this commit", "{commit}": "unknown placeholder"} {
		_, err := ci.ExpandTag(template, findHead)
		fixture.WantError(t, err, want)
	}
}

func TestProvenanceHoldsNoLoginAndNoClock(t *testing.T) {
	provenance := ci.Provenance{Head: head, Source: "https://user:token@git.example.com/config"}
	annotations, err := provenance.Annotations(host.Process().WithEnv(nil))
	for key, want := range map[string]string{
		"created": "1970-01-01T00:00:00Z", "source": "https://git.example.com/config", "revision": "fix/login@sha1:" + head.Commit,
	} {
		if got := annotations["org.opencontainers.image."+key]; err != nil || got != want {
			t.Errorf("%s is %q, want %q (%v)", key, got, want, err)
		}
	}
}
