// Package baseline finds the other side of a comparison: the targets at a Git base, or a published artifact.
// It also tells which targets a change touches.
package baseline

import (
	"context"
	"errors"

	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/render"
)

// Base names what the work tree is compared with.
type Base struct {
	// Ref is a Git ref, or for a diff also an artifact's address. Without one, everything is new.
	Ref string
	// IsExact compares with the commit Ref itself, and not with the merge base. A forced push needs that.
	IsExact bool
	// Fetch allows fetching what a shallow clone lacks, for a commit that the CI named.
	Fetch bool
}

var errReplacedCommit = errors.New("the commit that this push replaced cannot be fetched")

func (b Base) commit(ctx context.Context, repo git.Repo) (string, error) {
	switch {
	case b.IsExact && repo.Fetch(ctx, b.Ref):
		return b.Ref, nil
	case b.IsExact:
		return "", fault.Errorf("%w: %.12s", errReplacedCommit, b.Ref).
			WithFix("let actions/checkout keep its credentials, or name a Git ref with --base")
	case b.Fetch:
		repo.Deepen(ctx, b.Ref)
	}
	return repo.MergeBase(ctx, b.Ref)
}

// WorkTree is the project as it is now.
type WorkTree struct {
	Request  config.Request
	Project  *config.Project
	Renderer render.Renderer
	// Top is the top of the Git repository that holds the targets, or "".
	Top string
	// Jobs is how many targets are looked at at once.
	Jobs int
	// AlsoChanged, if not nil, may keep a target selected for a reason of the caller's.
	AlsoChanged func(*Changes, config.Target) bool
	// DiscoverAt finds the targets in a directory of the base, whose top is given.
	DiscoverAt func(top, dir string) ([]config.StarterEntry, error)
}

// changesSince asks Git how the work tree differs from a base.
func (w WorkTree) changesSince(ctx context.Context, base Base) (*Changes, error) {
	if w.Top == "" {
		return nil, fault.Errorf("%s needs a Git repository, and this directory is not in one", base.Ref).
			WithFix("run this in a clone")
	}
	repo := git.Repo{Top: w.Top}
	commit, err := base.commit(ctx, repo)
	if err != nil {
		return nil, err
	}
	paths, err := repo.Changed(ctx, commit)
	if err != nil {
		return nil, err
	}
	changes := newChanges(repo, paths)
	changes.commit = commit
	changes.mayFetch = base.Fetch
	return changes, nil
}
