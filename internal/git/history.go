package git

import (
	"context"
	"strings"

	"gitops-build/internal/fault"
)

// Messages returns the messages of the commits that tip has and base lacks. Without a base, those are all of them.
// A shallow clone is deepened as far as that takes. If it cannot be, the error comes with the messages that it has.
func (r Repo) Messages(ctx context.Context, base, tip string) (string, error) {
	commits := []string{tip}
	span := tip
	if base != "" {
		commits = append(commits, base)
		span = base + ".." + tip
	}
	for _, depth := range []string{"100", unlimitedDepth} {
		if !r.hasAll(ctx, span) {
			r.fetch(ctx, depth, commits...)
		}
	}
	messages, err := r.run(ctx, "log", "--no-show-signature", "--format=%B", "--end-of-options", span, "--")
	if err != nil || !r.hasAll(ctx, span) {
		err = fault.Errorf("this clone lacks some of the commits up to %.12s, and cannot fetch them", tip).
			WithFix("run git fetch --unshallow, or give actions/checkout `fetch-depth: 0`")
	}
	return messages, err
}

// hasAll reports whether the clone has each commit of a range. One at which a shallow clone is cut has no parents.
func (r Repo) hasAll(ctx context.Context, span string) bool {
	parentless, err := r.run(ctx, "rev-list", "--max-parents=0", "--end-of-options", span, "--")
	return err == nil && (parentless == "" || !r.isShallow(ctx))
}

func (r Repo) isShallow(ctx context.Context) bool {
	return r.ask(ctx, "rev-parse", "--is-shallow-repository") == "true"
}

// DefaultBranch returns the ref of the branch that changes are merged into, or "". named is the one that a CI gives.
func (r Repo) DefaultBranch(ctx context.Context, named string) string {
	candidates := []string{"origin/" + named, named}
	if named == "" {
		remoteHead := r.ask(ctx, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
		configured := r.ask(ctx, "config", "init.defaultBranch")
		candidates = []string{remoteHead, "origin/main", "origin/master", "main", "master", configured}
	}
	for _, ref := range candidates {
		if ref != "" && r.hasCommit(ctx, ref) {
			return ref
		}
	}
	return ""
}

// RemoteHead asks origin for the newest commit of its default branch. It returns "" if there is no answer.
func (r Repo) RemoteHead(ctx context.Context) string {
	commit, _, _ := strings.Cut(r.ask(ctx, "ls-remote", "origin", "HEAD"), "\t")
	return commit
}
