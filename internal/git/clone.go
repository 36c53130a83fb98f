package git

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"gitops-build/internal/fault"
)

// Remote is one revision of a remote repository.
type Remote struct {
	URL string
	// Ref is a branch, tag or commit. Without one, the default branch is meant.
	Ref        string
	Submodules bool
	// Timeout limits each git command, unless it is 0.
	Timeout time.Duration
	// AsCommitted checks files out as Flux does: with the bytes that Git has, and without their LFS content.
	AsCommitted bool
}

// Clone checks a revision out into the empty directory dir, and returns its commit.
func Clone(ctx context.Context, remote Remote, dir string) (string, error) {
	r := Repo{Top: dir}
	// The URL may hold a decrypted variable, so it is written neither to the config nor to FETCH_HEAD.
	r.config = []string{"remote.origin.url=" + remote.URL}
	if remote.AsCommitted {
		r.config = append(r.config, "core.autocrlf=false", "core.eol=lf")
		r.env = []string{"GIT_LFS_SKIP_SMUDGE=1"}
	}
	const fetched = "refs/fetched"
	commands := [][]string{
		{"init", "--quiet"},
		{
			"fetch", "--quiet", "--depth=1", "--no-tags", "--no-write-fetch-head", "--end-of-options", "origin",
			cmp.Or(remote.Ref, "HEAD") + ":" + fetched,
		},
		{"checkout", "--quiet", "--detach", fetched},
	}
	if remote.Submodules {
		commands = append(commands, []string{"submodule", "--quiet", "update", "--init", "--recursive"})
	}
	for _, args := range commands {
		if _, err := r.runWithin(ctx, remote, args...); err != nil {
			return "", err
		}
	}
	return r.run(ctx, "rev-parse", "HEAD")
}

func (r Repo) runWithin(ctx context.Context, remote Remote, args ...string) (string, error) {
	if remote.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, remote.Timeout)
		defer cancel()
	}
	output, err := r.run(ctx, args...)
	if errors.Is(err, context.DeadlineExceeded) {
		return "", fault.Errorf("git %s did not finish within %s", args[0], remote.Timeout).
			WithFix("check the network, or allow more time with ?timeout=120s in the address")
	}
	return output, err
}

// ListRefs returns the commit of each ref of a remote repository that matches Ref, which may be a glob.
func ListRefs(ctx context.Context, remote Remote) (map[string]string, error) {
	const peeled = "^{}"
	output, err := Repo{}.runWithin(ctx, remote, "ls-remote", "--end-of-options", remote.URL, remote.Ref,
		remote.Ref+peeled)
	commits := map[string]string{}
	for line := range strings.Lines(output) {
		// The commit of an annotated tag follows the tag's own object.
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		commits[strings.TrimSuffix(ref, peeled)] = commit
	}
	return commits, err
}
