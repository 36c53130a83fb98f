package git

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"gitops-build/internal/fault"
	"gitops-build/internal/memo"
)

// MergeBase returns the commit at which HEAD parted from ref.
func (r Repo) MergeBase(ctx context.Context, ref string) (string, error) {
	if commit, err := r.run(ctx, "merge-base", "--end-of-options", "HEAD", ref); err == nil {
		return commit, nil
	}
	shallow, err := r.run(ctx, "rev-parse", "--is-shallow-repository")
	if err != nil {
		return "", err
	}
	branch := strings.TrimPrefix(ref, "origin/")
	fetch := "git fetch origin " + branch + ":refs/remotes/origin/" + branch
	known := r.hasCommit(ctx, ref)
	switch {
	case !r.hasCommit(ctx, "HEAD"):
		return "", fault.Errorf("the repository has no commit yet").WithFix("commit first")
	case shallow == "true" && (known || strings.ContainsAny(ref, "~^")):
		return "", fault.Errorf("this clone is too shallow to find where HEAD parted from %s", ref).
			WithFix("run git fetch --unshallow, or give actions/checkout `fetch-depth: 0`")
	case shallow == "true":
		return "", fault.Errorf("this shallow clone does not have %s", ref).
			WithFix("run %s and use origin/%s, or give actions/checkout `fetch-depth: 0`", strings.Replace(fetch, "fetch", "fetch --unshallow", 1), branch)
	case known:
		return "", fault.Errorf("HEAD and %s share no history", ref).WithFix("name a ref that this branch came from")
	case r.hasCommit(ctx, "origin/"+ref):
		return "", fault.Errorf("%s is not a commit in this clone", ref).WithFix("use origin/%s", ref)
	}
	return "", fault.Errorf("%s is not a commit in this clone", ref).WithFix("check its name, or run %s", fetch)
}

func (r Repo) hasCommit(ctx context.Context, ref string) bool {
	return r.ask(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}") != ""
}

// unlimitedDepth is what Git takes for the whole history.
const unlimitedDepth = "2147483647"

// Deepen fetches history from origin until the merge base with a commit can be
// found. A failure is left for MergeBase to explain.
func (r Repo) Deepen(ctx context.Context, commit string) {
	for _, depth := range []string{"2", "100", unlimitedDepth} {
		if _, err := r.MergeBase(ctx, commit); err == nil {
			return
		}
		r.fetch(ctx, depth, commit, r.ask(ctx, "rev-parse", "HEAD"))
	}
}

// Fetch gets one commit from origin, without its history, and reports whether the clone now has it.
func (r Repo) Fetch(ctx context.Context, commit string) bool {
	if !r.hasCommit(ctx, commit) {
		r.fetch(ctx, "1", commit)
	}
	return r.hasCommit(ctx, commit)
}

// fetch gets commits from origin. The depth applies only to a clone that is already shallow.
func (r Repo) fetch(ctx context.Context, depth string, commits ...string) {
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}
	if r.isShallow(ctx) {
		args = append(args, "--depth="+depth)
	}
	r.ask(ctx, slices.Concat(args, []string{"--end-of-options", "origin"}, commits)...)
}

// Parents returns the parents of HEAD, even those that a shallow clone lacks.
func (r Repo) Parents(ctx context.Context) []string {
	header, _, _ := strings.Cut(r.ask(ctx, "cat-file", "commit", "HEAD"), "\n\n")
	var parents []string
	for line := range strings.SplitSeq(header, "\n") {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, parent)
		}
	}
	return parents
}

// Changed returns the absolute paths at which the work tree may differ from a
// commit. That includes all that Git does not track, ignored or not.
func (r Repo) Changed(ctx context.Context, commit string) ([]string, error) {
	commands := [][]string{
		{"diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", "--ignore-submodules=none", commit, "--"},
		{"ls-files", "-z", "--others", "--directory"},
	}
	outputs, errs := make([]string, len(commands)), make([]error, len(commands))
	memo.Each(len(commands), func(i int) { outputs[i], errs[i] = r.run(ctx, commands[i]...) })
	paths := splitNul(strings.Join(outputs, ""))
	for i, path := range paths {
		paths[i] = filepath.Join(r.Top, path)
	}
	return paths, cmp.Or(errs...)
}
