package ci

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/host"
	"gitops-build/internal/version"
)

// The annotations of our own.
const (
	versionAnnotation     = "gitops-build.version"
	kubeVersionAnnotation = "gitops-build.kube-version"
	// ChartsAnnotation lists the charts that were rendered, as JSON.
	ChartsAnnotation = "gitops-build.charts"
)

// CompleteHead fills in what a CI's checkout hides: it is detached, and may have no Git at all.
func CompleteHead(h host.Host, head git.Head) git.Head {
	head.Commit = cmp.Or(head.Commit, h.Getenv("GITHUB_SHA"), h.Getenv("CI_COMMIT_SHA"))
	tag, isTag := strings.CutPrefix(h.Getenv("GITHUB_REF"), "refs/tags/")
	branch, isBranch := strings.CutPrefix(h.Getenv("GITHUB_REF"), "refs/heads/")
	if !isTag {
		tag = h.Getenv("CI_COMMIT_TAG")
	}
	if !isBranch {
		branch = cmp.Or(h.Getenv("GITHUB_HEAD_REF"), h.Getenv("CI_COMMIT_BRANCH"),
			h.Getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"))
	}
	// A job may check out another commit than the one that started it.
	if commit := cmp.Or(h.Getenv("GITHUB_SHA"), h.Getenv("CI_COMMIT_SHA")); commit == head.Commit || commit == "" {
		head.Tag, head.Branch = cmp.Or(tag, head.Tag), cmp.Or(head.Branch, branch)
		if repository := h.Getenv("GITHUB_REPOSITORY"); repository != "" {
			head.Remote = cmp.Or(h.Getenv("GITHUB_SERVER_URL"), "https://github.com") + "/" + repository
		}
	}
	head.Remote = cmp.Or(head.Remote, h.Getenv("CI_PROJECT_URL"))
	if stamp, err := time.Parse(time.RFC3339, h.Getenv("CI_COMMIT_TIMESTAMP")); err == nil && head.Time.IsZero() {
		head.Time = stamp
	}
	return head
}

func revisionOf(head git.Head) string {
	if head.Commit == "" {
		return ""
	}
	algorithm := "sha1"
	if len(head.Commit) == 64 {
		algorithm = "sha256"
	}
	revision := strings.TrimPrefix(cmp.Or(head.Branch, head.Tag)+"@"+algorithm+":"+head.Commit, "@")
	if head.Dirty {
		revision += "-dirty"
	}
	return revision
}

var revisionForm = regexp.MustCompile(`^(?:(.*)@)?sha(?:1|256):([0-9a-f]+)(-dirty)?$`)

// HeadAt returns what an artifact's revision says of its commit. If that commit is checked out, the checkout adds its branch and tag.
func HeadAt(revision string, checkout git.Head) git.Head {
	parts := revisionForm.FindStringSubmatch(revision)
	if parts == nil {
		return git.Head{}
	}
	head := git.Head{Branch: parts[1], Commit: parts[2], Dirty: parts[3] != ""}
	if checkout.Commit == head.Commit {
		head.Branch, head.Tag = cmp.Or(checkout.Branch, head.Branch), checkout.Tag
	}
	return head
}

// Provenance says what an artifact was made from.
type Provenance struct {
	Head git.Head
	// Source and Revision, if not empty, replace what Head gives.
	Source, Revision string
	KubeVersion      string
	// Charts is a JSON list of the charts that were rendered, or "".
	Charts string
}

// Annotations returns the artifact's annotations. It never reads the clock, so that one commit gives one digest.
func (p Provenance) Annotations(h host.Host) (map[string]string, error) {
	created := cmp.Or(p.Head.Time, time.Unix(0, 0))
	if text := h.Getenv("SOURCE_DATE_EPOCH"); text != "" {
		seconds, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, fault.Errorf("SOURCE_DATE_EPOCH cannot be %q", text).WithFix("give the seconds since 1970")
		}
		created = time.Unix(seconds, 0)
	}
	return map[string]string{
		ocispec.AnnotationCreated:  created.UTC().Format(time.RFC3339),
		ocispec.AnnotationSource:   git.WithoutLogin(cmp.Or(p.Source, p.Head.Remote)),
		ocispec.AnnotationRevision: cmp.Or(p.Revision, revisionOf(p.Head)),
		versionAnnotation:          version.Program(),
		kubeVersionAnnotation:      p.KubeVersion,
		ChartsAnnotation:           p.Charts,
	}, nil
}
