package ci_test

import (
	"testing"

	"gitops-build/internal/ci"
	"gitops-build/internal/git"
	"gitops-build/internal/host"
)

var head = git.Head{Commit: "0123456789abcdef0123456789abcdef01234567", Branch: "fix/login"}

func TestProvenanceHoldsNoLoginAndNoClock(t *testing.T) {
	provenance := ci.Provenance{Head: head, Source: "https://user:token@git.example.com/config"}
	annotations, err := provenance.Annotations(host.Process().WithEnv(nil))
	for key, want := range map[string]string{
		"created": "1970-01-01T00:00:00Z", "source": "https://git.example.com/config",
		"revision": "fix/login@sha1:" + head.Commit,
	} {
		if got := annotations["org.opencontainers.image."+key]; err != nil || got != want {
			t.Errorf("%s is %q, want %q (%v)", key, got, want, err)
		}
	}
}
