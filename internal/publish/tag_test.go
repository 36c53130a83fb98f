package publish_test

import (
	"testing"

	"gitops-build/internal/git"
	"gitops-build/internal/publish"
	"gitops-build/internal/testkit/fixture"
)

var head = git.Head{Commit: "0123456789abcdef0123456789abcdef01234567", Branch: "fix/login"}

func TestExpandTag(t *testing.T) {
	findHead := func() (git.Head, error) { return head, nil }
	if tag, err := publish.ExpandTag("{branch}-{shortSha}", findHead); err != nil || tag != "fix-login-0123456" {
		t.Errorf("got %q, %v", tag, err)
	}
	for template, want := range map[string]string{
		"{gitTag}": "is not known for this commit", "{commit}": "unknown placeholder",
	} {
		_, err := publish.ExpandTag(template, findHead)
		fixture.WantError(t, err, want)
	}
}
