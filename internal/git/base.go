package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"gitops-build/internal/fault"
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

// Deepen fetches history from origin until the merge base with a commit can be
// found. A failure is left for MergeBase to explain.
func (r Repo) Deepen(ctx context.Context, commit string) {
	for _, depth := range []string{"2", "100", "2147483647"} {
		if _, err := r.MergeBase(ctx, commit); err == nil {
			return
		}
		args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}
		if r.ask(ctx, "rev-parse", "--is-shallow-repository") == "true" {
			args = append(args, "--depth="+depth)
		}
		r.ask(ctx, append(args, "--end-of-options", "origin", commit, r.ask(ctx, "rev-parse", "HEAD"))...)
	}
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
	var tracked, untracked string
	var group errgroup.Group
	group.Go(func() (err error) {
		tracked, err = r.run(ctx, "diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", "--ignore-submodules=none", commit, "--")
		return err
	})
	group.Go(func() (err error) {
		untracked, err = r.run(ctx, "ls-files", "-z", "--others", "--directory")
		return err
	})
	err := group.Wait()
	paths := splitNul(tracked + untracked)
	for i, path := range paths {
		paths[i] = filepath.Join(r.Top, path)
	}
	return paths, err
}

// Export writes the files of a commit to a new folder, by way of an index of
// its own. Submodules come too, if their commits are at hand.
func (r Repo) Export(ctx context.Context, commit, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	index := dir + ".index"
	defer os.Remove(index)
	r.env = []string{"GIT_INDEX_FILE=" + index}
	settings := []string{"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull}
	if _, err := r.run(ctx, append(settings, "--work-tree="+dir, "read-tree", "--no-recurse-submodules", "--reset", "-u", commit)...); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, ".gitmodules")); err != nil {
		return nil // There are no submodules.
	}
	entries, err := r.run(ctx, "ls-files", "-z", "--stage")
	for _, entry := range splitNul(entries) {
		stage, path, _ := strings.Cut(entry, "\t")
		module := Repo{Top: filepath.Join(r.Top, path)}
		if fields := strings.Fields(stage); err == nil && fields[0] == "160000" && module.hasCommit(ctx, fields[1]) {
			err = module.Export(ctx, fields[1], filepath.Join(dir, path))
		}
	}
	return err
}
