// Package ci is what a run does in GitHub Actions and GitLab CI. It reads the event
// and the provenance, and writes the summary, outputs, annotations and a comment.
package ci

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"

	"gitops-build/internal/host"
)

// InGitHubActions reports whether this is a step of GitHub Actions.
func InGitHubActions(h host.Host) bool { return h.Getenv("GITHUB_ACTIONS") == "true" }

// Event is what started the workflow.
type Event struct {
	PullRequest struct {
		Number     int
		Base, Head struct{ SHA string }
	} `json:"pull_request"`
	MergeGroup struct {
		BaseSHA string `json:"base_sha"`
	} `json:"merge_group"`
	// Before is the commit that a push replaced, and Ref the branch or tag that it went to.
	Before, Ref string
	Repository  struct {
		DefaultBranch string `json:"default_branch"`
	}
}

// ReadEvent returns the event, which is empty outside Actions.
func ReadEvent(h host.Host) Event {
	var event Event
	if data, err := os.ReadFile(h.Path(h.Getenv("GITHUB_EVENT_PATH"))); err == nil && InGitHubActions(h) {
		_ = json.Unmarshal(data, &event) // What is missing is asked for when it is needed.
	}
	return event
}

// ReadAnyEvent is ReadEvent, and gives the same of a pipeline of GitLab.
func ReadAnyEvent(h host.Host) Event {
	if InGitHubActions(h) {
		return ReadEvent(h)
	}
	var event Event
	// A pipeline for merged results has the target branch in its commit, and not just the merge base.
	event.PullRequest.Base.SHA = cmp.Or(
		h.Getenv("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), h.Getenv("CI_MERGE_REQUEST_DIFF_BASE_SHA"))
	event.Before = h.Getenv("CI_COMMIT_BEFORE_SHA")
	event.Ref = "refs/heads/" + h.Getenv("CI_COMMIT_BRANCH")
	event.Repository.DefaultBranch = h.Getenv("CI_DEFAULT_BRANCH")
	return event
}

// IsOnDefaultBranch reports whether the event is about the branch that changes are merged into.
func (e Event) IsOnDefaultBranch() bool {
	return e.Repository.DefaultBranch != "" && e.Ref == "refs/heads/"+e.Repository.DefaultBranch
}

// Base returns the commit that a pull request or merge group would be merged into, or "". parents
// are those of the commit that is checked out.
func (e Event) Base(parents []string) string {
	// GitHub's merge commit knows the base better than the event, which may be older.
	if pr := e.PullRequest; len(parents) == 2 && parents[1] == pr.Head.SHA {
		return parents[0]
	}
	return cmp.Or(e.PullRequest.Base.SHA, e.MergeGroup.BaseSHA)
}

// Replaced returns the commit that a push replaced. It is "" for a new branch or tag.
func (e Event) Replaced() (commit string, isPush bool) {
	if strings.Trim(e.Before, "0") == "" {
		return "", e.Before != ""
	}
	return e.Before, true
}

// Workspace returns the directory that the CI has checked out for this job, or "".
func Workspace(h host.Host) string {
	if InGitHubActions(h) {
		return h.Getenv("GITHUB_WORKSPACE")
	}
	return h.Getenv("CI_PROJECT_DIR")
}
