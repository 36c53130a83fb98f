package main

import (
	"context"

	"gitops-build/internal/baseline"
	"gitops-build/internal/ci"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
)

// eventRef, in place of a Git ref, asks for the base of the GitHub event.
const eventRef = "event"

// base returns what to compare with. isKnown is false if neither ref nor the event says.
func (a *app) base(ctx context.Context, ref string) (base baseline.Base, isKnown bool) {
	if ref != "" && (ref != eventRef || !ci.InGitHubActions(a.host)) {
		return baseline.Base{Ref: ref}, true
	}
	event := ci.ReadEvent(a.host)
	if commit := event.Base(git.Repo{Top: git.Top(a.dir)}.Parents(ctx)); commit != "" {
		return baseline.Base{Ref: commit, Fetch: true}, true
	}
	commit, isPush := event.Replaced()
	return baseline.Base{Ref: commit, IsExact: true, Fetch: true}, isPush
}

// baseOfChange is base for a change that is merged as a whole, however many pushes it has taken.
func (a *app) baseOfChange(ctx context.Context, ref string) (baseline.Base, error) {
	repo := git.Repo{Top: git.Top(a.dir)}
	event := ci.ReadAnyEvent(a.host)
	switch {
	case ref != "" && ref != eventRef:
		return baseline.Base{Ref: ref}, nil
	case repo.Top == "":
		return baseline.Base{}, fault.Errorf("check needs a Git repository, and this directory is not in one").
			WithFix("run it in a clone; verify --strict needs none")
	}
	if commit := event.Base(repo.Parents(ctx)); commit != "" {
		return baseline.Base{Ref: commit, Fetch: true}, nil
	}
	if commit, _ := event.Replaced(); commit != "" && event.IsOnDefaultBranch() {
		return baseline.Base{Ref: commit, IsExact: true, Fetch: true}, nil
	}
	// A CI's clone often has only the commit to check.
	if ci.Workspace(a.host) != "" {
		if commit := repo.RemoteHead(ctx); commit != "" {
			return baseline.Base{Ref: commit, Fetch: true}, nil
		}
	}
	if branch := repo.DefaultBranch(ctx, event.Repository.DefaultBranch); branch != "" {
		return baseline.Base{Ref: branch}, nil
	}
	return baseline.Base{}, fault.Errorf("this clone has no default branch to compare with").
		WithFix("name the ref that the change is merged into, as in --base origin/main")
}
