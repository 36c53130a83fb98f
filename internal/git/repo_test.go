package git_test

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/host"
	"gitops-build/internal/testkit/fixture"
)

// clone is a repository with one commit on main.
type clone struct {
	*testing.T
	git.Repo
	ctx context.Context
}

func newClone(t *testing.T) clone {
	top := fixture.WriteFiles(t, map[string]string{
		".gitignore": "*.local\ncache/\n", "apps/a.yaml": "a", "apps/b.yaml": "b", "infra/c.yaml": "c",
	})
	fixture.Commit(t, top)
	return clone{T: t, Repo: git.Repo{Top: top}, ctx: fixture.Context(t, top)}
}

func (c clone) git(commandLine string) string {
	c.Helper()
	command := exec.Command("git", strings.Fields(commandLine)...)
	command.Dir = c.Top
	command.Env = host.From(c.ctx).Environ()
	output, err := command.CombinedOutput()
	if err != nil {
		c.Fatalf("git %s: %v\n%s", commandLine, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (c clone) write(name, text string) { fixture.WriteIn(c, c.Top, map[string]string{name: text}) }

func (c clone) path(name string) string { return filepath.Join(c.Top, name) }

func TestMergeBaseIsWhereTheBranchesParted(t *testing.T) {
	c := newClone(t)
	parted := c.git("rev-parse HEAD")
	c.git("branch feature")
	fixture.Commit(t, c.Top)
	c.git("checkout --quiet feature")
	c.write("apps/a.yaml", "changed")
	fixture.Commit(t, c.Top)
	if got, err := c.MergeBase(c.ctx, "main"); got != parted || err != nil {
		t.Errorf("got %s, %v, want %s", got, err, parted)
	}
	if got := c.Parents(c.ctx); !slices.Equal(got, []string{parted}) {
		t.Errorf("the parents are %v", got)
	}
}

func TestMergeBaseSaysWhyThereIsNone(t *testing.T) {
	c := newClone(t)
	c.git("update-ref refs/remotes/origin/release HEAD")
	c.git("branch unrelated " + c.git("commit-tree -m unrelated HEAD^{tree}"))
	for ref, want := range map[string]struct{ cause, fix string }{
		"release":   {"is not a commit in this clone", "use origin/release"},
		"typo":      {"is not a commit in this clone", "git fetch origin typo"},
		"unrelated": {"share no history", "name a ref"},
		"--help":    {"is not a commit in this clone", "check its name"},
	} {
		_, err := c.MergeBase(c.ctx, ref)
		fixture.WantError(t, err, want.cause)
		if !strings.Contains(fault.Fix(err), want.fix) {
			t.Errorf("%s: the fix is %q", ref, fault.Fix(err))
		}
	}
}

func TestChangedHasBothEndsOfAMoveAndAllThatIsUntracked(t *testing.T) {
	c := newClone(t)
	c.git("mv apps/a.yaml apps/moved.yaml")
	c.write("infra/c.yaml", "changed")
	c.write("new/deep/d.yaml", "d")
	c.write("apps/ignored.local", "e")
	paths, err := c.Changed(c.ctx, "HEAD")
	for i, path := range paths {
		paths[i] = disk.Rel(c.Top, path)
	}
	slices.Sort(paths)
	want := []string{"apps/a.yaml", "apps/ignored.local", "apps/moved.yaml", "infra/c.yaml", "new"}
	if err != nil || !slices.Equal(paths, want) {
		t.Errorf("got %v, %v", paths, err)
	}
}

func TestIgnoredHoldsWhatIsBeneathAnIgnoredDirectory(t *testing.T) {
	c := newClone(t)
	want := map[string]bool{
		"apps/a.local": true, "cache/deep/a.yaml": true, "apps/new.yaml": false, "apps/a.yaml": false,
	}
	for name := range want {
		c.write(name, "text")
	}
	ignored, err := c.Ignored(c.ctx)
	for name, isIgnored := range want {
		if err != nil || ignored.Holds(c.path(name)) != isIgnored {
			t.Errorf("%s should be ignored: %v; the error is %v", name, isIgnored, err)
		}
	}
}

func TestHeadDescribesTheCommitWithoutCredentials(t *testing.T) {
	c := newClone(t)
	c.git("tag v1.9.0")
	c.git("tag v1.10.0")
	c.git("remote add fork https://example.com/fork")
	c.git("remote add origin https://user:password@example.com/fleet")
	c.write("out/index.json", "{}")
	head, err := c.Head(c.ctx, []string{c.path("out")})
	want := git.Head{
		Commit: c.git("rev-parse HEAD"), Branch: "main", Tag: "v1.10.0", Remote: "https://example.com/fleet",
		Time: head.Time,
	}
	if err != nil || head != want || head.Time.UTC().Format(time.DateTime) != "2026-01-02 03:04:05" {
		t.Errorf("got %+v, %v", head, err)
	}
	if head, _ := c.Head(c.ctx, nil); !head.Dirty {
		t.Error("an untracked file does not make it dirty")
	}
}

func TestSameRepositoryIgnoresOnlyHowItIsReached(t *testing.T) {
	for address, want := range map[string]bool{
		"git@example.com:acme/fleet.git":         true,
		"ssh://git@example.com:22/Acme/Fleet":    true,
		"https://token@example.com/acme/fleet/":  true,
		"https://example.com/acme/fleet-staging": false,
		"https://example.org/acme/fleet":         false,
	} {
		if git.SameRepository("https://example.com/acme/fleet", address) != want {
			t.Errorf("%s should be the same: %v", address, want)
		}
	}
}

func (c clone) export(checkouts *git.Checkouts) string {
	c.Helper()
	dir := filepath.Join(disk.Real(c.TempDir()), "base")
	if err := checkouts.Export(c.ctx, c.Repo, git.Export{Commit: "HEAD", Dir: dir}); err != nil {
		c.Fatal(err)
	}
	return dir
}

func TestExportLeavesTheWorkTreeAndTheIndexAlone(t *testing.T) {
	c := newClone(t)
	c.write("apps/a.yaml", "staged")
	c.git("add apps")
	c.write("apps/new.yaml", "untracked")
	status := c.git("status --porcelain")
	dir := c.export(git.NewCheckouts(c.ctx))
	if data, err := disk.ReadFile(filepath.Join(dir, "apps/a.yaml")); string(data) != "a" {
		t.Errorf("the base has %q, %v", data, err)
	}
	if !disk.IsMissing(filepath.Join(dir, "apps/new.yaml")) || c.git("status --porcelain") != status {
		t.Errorf("the base has an untracked file, or the status is now %s", c.git("status --porcelain"))
	}
}

func TestExportWritesOnlyWhatGitConverts(t *testing.T) {
	c := newClone(t)
	c.write(".gitattributes", "*.txt text eol=crlf\n")
	c.write("apps/lines.txt", "one\ntwo\n")
	c.git("add .")
	c.git("commit -m attributes")
	dir := c.export(git.NewCheckouts(c.ctx))
	for name, want := range map[string]struct {
		content   string
		isWritten bool
	}{
		"apps/a.yaml":    {content: "a"},
		"apps/lines.txt": {content: "one\r\ntwo\r\n", isWritten: true},
	} {
		if data, err := disk.ReadFile(filepath.Join(dir, name)); string(data) != want.content {
			t.Errorf("%s has %q, %v", name, data, err)
		}
		if _, err := os.Lstat(filepath.Join(dir, name)); (err == nil) != want.isWritten {
			t.Errorf("%s: a look at the disk itself gives %v", name, err)
		}
	}
}

func TestWhatASparseCheckoutLacksIsAGapAndNotMissing(t *testing.T) {
	c := newClone(t)
	c.git("sparse-checkout set apps")
	checkouts := git.NewCheckouts(c.ctx)
	for name, isGap := range map[string]bool{
		"infra": true, "infra/c.yaml": true, "infra/typo.yaml": false, "apps": false,
	} {
		if err := checkouts.Explain(c.path(name)); git.IsGap(err) != isGap {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if names, err := checkouts.List(c.Top); err != nil || !slices.Contains(names, "infra") {
		t.Errorf("the top has %v, %v", names, err)
	}
	_, err := checkouts.ReadFile(c.path("infra/c.yaml"))
	fixture.WantError(t, err, "infra/c.yaml is outside the sparse checkout")
	fixture.WantError(t, checkouts.CheckWhole(c.Top), "infra/c.yaml is outside the sparse checkout")

	if data, err := checkouts.ReadFile(filepath.Join(c.export(checkouts), "infra/c.yaml")); string(data) != "c" {
		t.Errorf("the base does not fetch the file: %q, %v", data, err)
	}
}

func TestAnEmptySubmoduleAndAPointerAreGaps(t *testing.T) {
	c := newClone(t)
	c.write(".gitmodules", "[submodule \"vendor\"]\n\tpath = vendor\n")
	c.write("vendor/.keep", "")
	c.write("chart.tgz", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n")
	checkouts := git.NewCheckouts(c.ctx)
	fixture.WantError(t, checkouts.Explain(c.path("vendor/deploy")), "the submodule vendor is not checked out")
	_, err := checkouts.List(c.path("vendor"))
	fixture.WantError(t, err, "the submodule vendor is not checked out")
	_, err = checkouts.ReadFile(c.path("chart.tgz"))
	fixture.WantError(t, err, "chart.tgz is a Git LFS pointer")
}

func TestCloneChecksOutOneRevision(t *testing.T) {
	c := newClone(t)
	c.git("tag v1")
	tagged := c.git("rev-parse HEAD")
	c.write("apps/a.yaml", "later")
	fixture.Commit(t, c.Top)
	c.git("tag --annotate --message=second v2")
	want := map[string]string{"refs/tags/v1": tagged, "refs/tags/v2": c.git("rev-parse HEAD")}
	if tags, err := git.ListRefs(c.ctx, git.Remote{URL: c.Top, Ref: "refs/tags/*"}); !maps.Equal(tags, want) {
		t.Errorf("the tags are %v, %v", tags, err)
	}
	dir := t.TempDir()
	commit, err := git.Clone(c.ctx, git.Remote{URL: c.Top, Ref: "v1"}, dir)
	if data, _ := disk.ReadFile(filepath.Join(dir, "apps/a.yaml")); commit != tagged || string(data) != "a" {
		t.Errorf("got %s with %q: %v", commit, data, err)
	}
}
