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
}

// Clone checks a revision out into the empty directory dir, and returns its commit.
func Clone(ctx context.Context, remote Remote, dir string) (string, error) {
	r := Repo{Top: dir}
	// The URL may hold a decrypted variable, so it is written neither to the config nor to FETCH_HEAD.
	r.config = []string{"remote.origin.url=" + remote.URL}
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
		if err := r.runWithin(ctx, remote.Timeout, args); err != nil {
			return "", err
		}
	}
	return r.run(ctx, "rev-parse", "HEAD")
}

func (r Repo) runWithin(ctx context.Context, timeout time.Duration, args []string) error {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	_, err := r.run(ctx, args...)
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.Errorf("git %s did not finish within %s", args[0], timeout).WithFix("check the network, or allow more time with ?timeout=120s in the address")
	}
	return err
}

// Tags returns the tags of a remote repository.
func Tags(ctx context.Context, address string) ([]string, error) {
	refs, err := Repo{}.run(ctx, "ls-remote", "--tags", "--refs", "--end-of-options", address)
	var tags []string
	for line := range strings.SplitSeq(refs, "\n") {
		if _, tag, ok := strings.Cut(line, "refs/tags/"); ok {
			tags = append(tags, tag)
		}
	}
	return tags, err
}
