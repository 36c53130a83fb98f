package git_test

import (
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/git"
	"gitops-build/internal/testkit/fixture"
)

func (c clone) commit(message string) string {
	c.git("commit --quiet --allow-empty --message " + message)
	return c.git("rev-parse HEAD")
}

func (c clone) shallowClone() clone {
	c.git("clone --quiet --depth=1 --no-local . shallow")
	shallow := c
	shallow.Top = c.path("shallow")
	return shallow
}

func TestMessagesAreThoseSinceTheBase(t *testing.T) {
	origin := newClone(t)
	base := origin.commit("released")
	origin.commit("first")
	origin.commit("second")
	tip := origin.commit("third")
	for name, c := range map[string]clone{"complete": origin, "shallow": origin.shallowClone()} {
		messages, err := c.Messages(c.ctx, base, tip)
		if got := strings.Fields(messages); err != nil || !slices.Equal(got, []string{"third", "second", "first"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestMessagesSayWhenSomeAreMissing(t *testing.T) {
	origin := newClone(t)
	origin.commit("first")
	tip := origin.commit("second")
	shallow := origin.shallowClone()
	shallow.git("remote remove origin")
	messages, err := shallow.Messages(shallow.ctx, "", tip)
	fixture.WantError(t, err, "lacks some of the commits")
	if strings.TrimSpace(messages) != "second" {
		t.Errorf("got %q", messages)
	}
}

func TestTheDefaultBranchIsTheRemotes(t *testing.T) {
	origin := newClone(t)
	if got := origin.DefaultBranch(origin.ctx, ""); got != "main" {
		t.Errorf("without a remote, got %q", got)
	}
	origin.git("branch --move trunk")
	shallow := origin.shallowClone()
	shallow.git("branch main")
	for named, want := range map[string]string{"": "origin/trunk", "main": "main", "gone": ""} {
		if got := shallow.DefaultBranch(shallow.ctx, named); got != want {
			t.Errorf("%q: got %q, want %q", named, got, want)
		}
	}
	if tip := origin.commit("newer"); shallow.RemoteHead(shallow.ctx) != tip {
		t.Error("the remote's newest commit is not found")
	}
}

func TestEditsAreLinesOfTheFilesAsTheyAreNow(t *testing.T) {
	const name = "a b/é.yaml"
	c := newClone(t)
	c.write(name, "a\nb\nc\nd\n")
	c.write("deleted.yaml", "a\n")
	fixture.Commit(t, c.Top)
	c.git("config diff.noprefix true")
	c.write(name, "new\na\nc\nD\n")
	fixture.Remove(t, c.Top, "deleted.yaml")
	path := c.path(name)
	want := []git.Edit{
		{Path: path, Line: 1, Text: "new\n"},
		{Path: path, Line: 2, Text: "b\n"},
		{Path: path, Line: 4, Text: "d\n"},
		{Path: path, Line: 4, Text: "D\n"},
	}
	if got, err := c.Edits(c.ctx, "HEAD"); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
