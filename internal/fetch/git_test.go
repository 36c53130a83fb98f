package fetch_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/cache"
	"gitops-build/internal/fault"
	"gitops-build/internal/fetch"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), fixture.Environment(t.TempDir())...)
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(output))
}

// repository has a commit for each of some tags, in which the file "version" holds that tag.
func repository(t *testing.T, tags ...string) (dir string, commits map[string]string) {
	dir = fixture.WriteFiles(t, map[string]string{"version": ""})
	commits = map[string]string{}
	for _, tag := range tags {
		if err := os.WriteFile(filepath.Join(dir, "version"), []byte(tag), 0o600); err != nil {
			t.Fatal(err)
		}
		fixture.Commit(t, dir)
		git(t, dir, "tag", tag)
		commits[tag] = git(t, dir, "rev-parse", "HEAD")
	}
	return dir, commits
}

func reader(isOffline bool) *workspace.Reader {
	return (&workspace.Workspace{Offline: isOffline}).Reader(workspace.Scope{})
}

func TestGitTakesTheRefThatFluxWould(t *testing.T) {
	dir, commits := repository(t, "v1.0.0", "v1.1.0", "1.2", "v2.0.0", "head")
	for want, ref := range map[string]sourcev1.GitRepositoryRef{
		"head":   {Branch: "main"},
		"1.2":    {Branch: "main", Tag: "1.2"},
		"v1.1.0": {Tag: "head", SemVer: "1.x"},
		"v2.0.0": {SemVer: "1.x", Name: "refs/tags/v2.0.0"},
		"v1.0.0": {Name: "refs/heads/main", Commit: commits["v1.0.0"]},
	} {
		spec := sourcev1.GitRepositorySpec{URL: dir, Reference: &ref}
		got, err := new(fetch.Fetcher).Git(t.Context(), reader(false), spec)
		if err != nil || string(got.Files["version"]) != want || got.Revision != commits[want] || len(got.Files) != 1 {
			t.Errorf("%+v: got %s, %v", ref, got.Files, err)
		}
	}
}

func TestGitTellsAMissingRefFromAMissingServer(t *testing.T) {
	dir, _ := repository(t, "v1.0.0")
	_, err := new(fetch.Fetcher).Git(t.Context(), reader(false), sourcev1.GitRepositorySpec{URL: dir})
	fixture.WantError(t, err, "refs/heads/master: the repository has no such ref")
	_, unreachable := new(fetch.Fetcher).Git(t.Context(), reader(false), sourcev1.GitRepositorySpec{URL: dir + "-gone"})
	if fault.IsUnavailable(err) || !fault.IsUnavailable(unreachable) {
		t.Errorf("got %v and %v", err, unreachable)
	}
}

func TestOfflineTakesWhatWasFetchedLast(t *testing.T) {
	dir, _ := repository(t, "v1.0.0")
	store := cache.Open(t.TempDir(), "store")
	spec := sourcev1.GitRepositorySpec{URL: dir, Reference: &sourcev1.GitRepositoryRef{Branch: "main"}}
	get := func(isOffline bool) (fetch.Snapshot, error) {
		return (&fetch.Fetcher{Store: store}).Git(t.Context(), reader(isOffline), spec)
	}
	if _, err := get(true); !errors.Is(err, fault.ErrOffline) {
		t.Errorf("with an empty cache, got %v", err)
	}
	if _, err := get(false); err != nil || os.RemoveAll(dir) != nil {
		t.Fatal(err)
	}
	if got, err := get(true); string(got.Files["version"]) != "v1.0.0" {
		t.Errorf("got %s, %v", got.Files, err)
	}
}
