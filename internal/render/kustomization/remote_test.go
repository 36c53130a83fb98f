package kustomization

import (
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/kustomize/api/resource"
)

// An Origin is the one place where the library shows how it splits an address.
func TestAddressesSplitAsInKustomize(t *testing.T) {
	for _, address := range []string{
		"github.com/org/repo/deploy/base?ref=v1", "GitHub.com:org/repo//base", "http://github.com/org/repo.git/base?version=v2",
		"git@github.com:org/repo.git//base", "ssh://git@github.com/org/repo/base", "git::https://example.com/org/repo/base",
		"https://example.com:8443/group/sub/repo//base/dir?ref=feature/x&timeout=90", "https://user:token@example.com/org/repo/base",
		"https://dev.azure.com/org/project/_git/repo/base", "git@example.com:org/repo/base", "ssh://git@example.com:2222/org/repo.git/base",
		"file:///srv/git/repo//base", "file:///srv/repo.git/base?ref=main",
	} {
		want := new(resource.Origin).Append(address)
		remote, dir, ok := parseAddress(address)
		if !ok || remote.URL != want.Repo || remote.Ref != want.Ref || dir != want.Path {
			t.Errorf("%s: got %q, %q, %q, want %+v", address, remote.URL, remote.Ref, dir, *want)
		}
	}
}

func TestAddressOptions(t *testing.T) {
	if remote, _, _ := parseAddress("github.com/org/repo?timeout=90&submodules=false"); remote.Timeout != 90*time.Second || remote.Submodules {
		t.Errorf("got %+v", remote)
	}
	if remote, dir, _ := parseAddress("github.com/org/repo?timeout=2m"); remote.Timeout != 2*time.Minute || !remote.Submodules || dir != "." {
		t.Errorf("got %+v in %q", remote, dir)
	}
}

func TestNotAddresses(t *testing.T) {
	for _, text := range []string{"../base", "example.com/org/repo", "user@host.yaml", "https://example.com/repo", "github.com/org/repo//../outside"} {
		if _, _, ok := parseAddress(text); ok {
			t.Errorf("%s is taken for a repository", text)
		}
	}
}

// FuzzAddress checks that no address gives git an option in place of a repository.
func FuzzAddress(f *testing.F) {
	f.Add("https://example.com/a/b.git//c?ref=v1&timeout=1m&submodules=false")
	f.Add("git@example.com:a/b/c")
	f.Fuzz(func(t *testing.T, address string) {
		if remote, _, ok := parseAddress(address); ok && (remote.URL == "" || strings.HasPrefix(remote.URL, "-")) {
			t.Errorf("%q gives the repository %q", address, remote.URL)
		}
	})
}
