package git_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/git"
	"gitops-build/internal/host"
	"gitops-build/internal/testkit/fixture"
)

// history is a repository that a test adds commits to.
type history struct {
	git.Repo
	t   *testing.T
	ctx context.Context
}

func newHistory(t *testing.T, files map[string]string) history {
	dir := fixture.WriteFiles(t, files)
	fixture.Commit(t, dir)
	return history{Repo: git.Repo{Top: dir}, t: t, ctx: fixture.Context(t, dir)}
}

func (h history) git(args ...string) string {
	h.t.Helper()
	cmd := exec.CommandContext(h.ctx, "git", args...)
	cmd.Dir = h.Top
	cmd.Env = host.From(h.ctx).Environ()
	output, err := cmd.CombinedOutput()
	if err != nil {
		h.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (h history) commit(message string) string {
	h.git("commit", "--quiet", "--allow-empty", "--message", message)
	return h.git("rev-parse", "HEAD")
}

func (h history) shallowClone() history {
	clone := h
	clone.Top = filepath.Join(fixture.WriteFiles(h.t, nil), "clone")
	h.git("clone", "--quiet", "--depth=1", "file://"+h.Top, clone.Top)
	return clone
}

func TestMessagesAreThoseSinceTheBase(t *testing.T) {
	origin := newHistory(t, map[string]string{"a": "a"})
	base := origin.commit("released")
	origin.commit("first")
	origin.commit("second")
	tip := origin.commit("third")
	for name, h := range map[string]history{"complete": origin, "shallow": origin.shallowClone()} {
		messages, err := h.Messages(h.ctx, base, tip)
		if got := strings.Fields(messages); err != nil || !slices.Equal(got, []string{"third", "second", "first"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestMessagesSayWhenSomeAreMissing(t *testing.T) {
	origin := newHistory(t, map[string]string{"a": "a"})
	origin.commit("first")
	tip := origin.commit("second")
	clone := origin.shallowClone()
	clone.git("remote", "remove", "origin")
	messages, err := clone.Messages(clone.ctx, "", tip)
	fixture.WantError(t, err, "lacks some of the commits")
	if strings.TrimSpace(messages) != "second" {
		t.Errorf("got %q", messages)
	}
}

func TestTheDefaultBranchIsTheRemotes(t *testing.T) {
	origin := newHistory(t, map[string]string{"a": "a"})
	if got := origin.DefaultBranch(origin.ctx, ""); got != "main" {
		t.Errorf("without a remote, got %q", got)
	}
	origin.git("branch", "--move", "trunk")
	clone := origin.shallowClone()
	clone.git("branch", "main")
	for named, want := range map[string]string{"": "origin/trunk", "main": "main", "gone": ""} {
		if got := clone.DefaultBranch(clone.ctx, named); got != want {
			t.Errorf("%q: got %q, want %q", named, got, want)
		}
	}
	if tip := origin.commit("newer"); clone.RemoteHead(clone.ctx) != tip {
		t.Error("the remote's newest commit is not found")
	}
}

func TestEditsAreLinesOfTheFilesAsTheyAreNow(t *testing.T) {
	const name = "a b/é.yaml"
	h := newHistory(t, map[string]string{name: "a\nb\nc\nd\n", "deleted.yaml": "a\n"})
	h.git("config", "diff.noprefix", "true")
	fixture.WriteIn(t, h.Top, map[string]string{name: "new\na\nc\nD\n"})
	fixture.Remove(t, h.Top, "deleted.yaml")
	path := filepath.Join(h.Top, name)
	want := []git.Edit{
		{Path: path, Line: 1, Text: "new\n"},
		{Path: path, Line: 2, Text: "b\n"},
		{Path: path, Line: 4, Text: "d\n"},
		{Path: path, Line: 4, Text: "D\n"},
	}
	if got, err := h.Edits(h.ctx, "HEAD"); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
