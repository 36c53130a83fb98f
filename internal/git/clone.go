package git

import (
	"context"
	"strings"
)

// Clone fetches one ref or commit of a remote repository into the empty folder
// dir, and returns its commit.
func Clone(ctx context.Context, address, ref, dir string) (string, error) {
	r := Repo{Top: dir}
	for _, args := range [][]string{
		{"init", "--quiet"},
		{"fetch", "--quiet", "--depth=1", "--no-tags", "--end-of-options", address, ref},
		{"checkout", "--quiet", "FETCH_HEAD"},
	} {
		if _, err := r.run(ctx, args...); err != nil {
			return "", err
		}
	}
	return r.run(ctx, "rev-parse", "HEAD")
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
