package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"gitops-build/internal/cache"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/oci"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/version"
)

// The annotations of our own.
const (
	versionAnnotation     = "gitops-build.version"
	kubeVersionAnnotation = "gitops-build.kube-version"
	chartsAnnotation      = "gitops-build.charts"
)

// head describes the commit that a target is built from: by Git, else by the CI's variables.
func (p *Pipeline) head(ctx context.Context, t config.Target) (git.Head, error) {
	top := config.GitTop(t.Root)
	return p.heads.Do(top, func() (head git.Head, err error) {
		if top != "" {
			if head, err = (git.Repo{Top: top}).Head(ctx, p.ownFolders()); err != nil {
				return head, err
			}
		}
		return withCI(head), nil
	})
}

// ownFolders lists what this very run writes, which makes no work tree dirty.
func (p *Pipeline) ownFolders() []string {
	var dirs []string
	if dir := cache.Dir(p.CacheDir); dir != "" {
		dirs = append(dirs, disk.Real(dir))
	}
	for _, t := range p.project.Targets {
		if location, err := oci.ParseLocation(t.To); err == nil && location.IsLayout {
			dirs = append(dirs, disk.Real(location.Repository))
		}
	}
	return dirs
}

// withCI fills in what a CI's checkout hides: it is detached, and may have no Git at all.
func withCI(head git.Head) git.Head {
	head.Commit = cmp.Or(head.Commit, os.Getenv("GITHUB_SHA"), os.Getenv("CI_COMMIT_SHA"))
	tag, isTag := strings.CutPrefix(os.Getenv("GITHUB_REF"), "refs/tags/")
	branch, isBranch := strings.CutPrefix(os.Getenv("GITHUB_REF"), "refs/heads/")
	if !isTag {
		tag = os.Getenv("CI_COMMIT_TAG")
	}
	if !isBranch {
		branch = cmp.Or(os.Getenv("GITHUB_HEAD_REF"), os.Getenv("CI_COMMIT_BRANCH"), os.Getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"))
	}
	// A job may check out another commit than the one that started it.
	if commit := cmp.Or(os.Getenv("GITHUB_SHA"), os.Getenv("CI_COMMIT_SHA")); commit == head.Commit || commit == "" {
		head.Tag, head.Branch = cmp.Or(tag, head.Tag), cmp.Or(head.Branch, branch)
		if repository := os.Getenv("GITHUB_REPOSITORY"); repository != "" {
			head.Remote = cmp.Or(os.Getenv("GITHUB_SERVER_URL"), "https://github.com") + "/" + repository
		}
	}
	head.Remote = cmp.Or(head.Remote, os.Getenv("CI_PROJECT_URL"))
	if stamp, err := time.Parse(time.RFC3339, os.Getenv("CI_COMMIT_TIMESTAMP")); err == nil && head.Time.IsZero() {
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

// annotations never reads the clock, so that one commit gives one digest.
func (p *Pipeline) annotations(ctx context.Context, r *rendered) (map[string]string, error) {
	t := r.target
	head, err := p.head(ctx, t)
	if err != nil {
		return nil, err
	}
	created := cmp.Or(head.Time, time.Unix(0, 0))
	if text := os.Getenv("SOURCE_DATE_EPOCH"); text != "" {
		seconds, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, fault.Errorf("SOURCE_DATE_EPOCH cannot be %q", text).WithFix("give the seconds since 1970")
		}
		created = time.Unix(seconds, 0)
	}
	annotations := map[string]string{
		ocispec.AnnotationCreated:  created.UTC().Format(time.RFC3339),
		ocispec.AnnotationSource:   git.WithoutLogin(cmp.Or(t.Source, head.Remote)),
		ocispec.AnnotationRevision: cmp.Or(t.Revision, revisionOf(head)),
		versionAnnotation:          version.Program(),
		kubeVersionAnnotation:      cmp.Or(t.KubeVersion, helm.DefaultKubeVersion()),
	}
	if len(r.Charts) > 0 {
		charts, _ := json.Marshal(r.Charts) // They hold only strings.
		annotations[chartsAnnotation] = string(charts)
	}
	maps.Copy(annotations, t.Annotations.Map())
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	return annotations, nil
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// tagFor fills in a tag's placeholders, and makes it valid for a registry.
func (p *Pipeline) tagFor(ctx context.Context, t config.Target, template string) (string, error) {
	tag := template
	for _, name := range placeholder.FindAllString(template, -1) {
		head, err := p.head(ctx, t)
		if err != nil {
			return "", err
		}
		value, known := map[string]string{
			"{sha}": head.Commit, "{shortSha}": head.Commit[:min(len(head.Commit), 7)], "{branch}": head.Branch, "{gitTag}": head.Tag,
		}[name]
		switch {
		case !known:
			return "", fault.Errorf("the tag %s has the unknown placeholder %s", template, name).WithFix("use {name}, {sha}, {shortSha}, {branch} or {gitTag}")
		case value == "":
			return "", fault.Errorf("the tag %s needs %s, which this checkout does not have", template, name).WithFix("check out a commit that has it, or give the tag in full")
		}
		tag = strings.ReplaceAll(tag, name, value)
	}
	if tag = oci.ValidTag(tag); tag == "" {
		return "", fault.Errorf("%q cannot be made a tag", template).WithFix("give letters and digits; is a variable unset?")
	}
	return tag, nil
}
