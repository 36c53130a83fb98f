package flux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/chart"
	"gitops-build/internal/git"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/workspace"
)

func (r *release) fromGit(ctx context.Context, into *helm.Release, id manifest.ID, spec sourcev1.HelmChartSpec) error {
	var repository sourcev1.GitRepository
	top := r.localFolder(id)
	if _, isDefined := r.objects.find(id); isDefined || top == "" {
		if err := r.objects.load(id, &repository); err != nil && top == "" {
			return err
		}
	}
	if s := repository.Spec; len(s.Include) > 0 || s.Ignore != nil || s.RecurseSubmodules || s.Verification != nil {
		r.inexact("include, ignore, recurseSubmodules and verify of %s are not followed", nameOf(id))
	}
	// Which repository this is depends on Git's settings, which no record shows.
	r.expander.Files.Unrepeatable()
	files, commit := r.expander.Files, ""
	var err error
	if top == "" && r.expander.Cluster == nil && r.isWorkTree(id, repository.Spec, spec.Chart) {
		top = r.expander.WorkTree
	} else if top == "" {
		files, commit, err = clone(ctx, files, repository.Spec)
		if err != nil {
			return fmt.Errorf("%s: %w", nameOf(id), err)
		}
		top = files.Root()
	}
	if into.Chart, err = r.expander.Helm.Charts.Local(ctx, files, filepath.Join(top, spec.Chart)); err != nil {
		return err
	}
	build := ""
	if spec.ReconcileStrategy == sourcev1.ReconcileStrategyRevision {
		if build = commit[:min(12, len(commit))]; build == "" {
			r.inexact("Flux adds the commit to the chart's version, which the work tree cannot know")
		}
	}
	return r.replaceDefaults(into, spec, build, func(name string) ([]byte, bool, error) {
		data, err := files.ReadFile(filepath.Join(top, name))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, false, nil
		}
		return data, true, err
	})
}

// localFolder returns the directory that holds a Git source, if the user has named one or the cluster's Kustomizations would read it.
func (r *release) localFolder(id manifest.ID) string {
	if r.expander.Cluster == nil {
		return r.expander.LocalSources[id.String()]
	}
	source, _ := r.expander.Cluster.round.source(id) // A source that is not usable has no directory, and is cloned.
	return source.dir
}

// isWorkTree reports whether a GitRepository follows a branch of the repository
// available, so that a change to the chart shows before it is merged.
func (r *release) isWorkTree(id manifest.ID, spec sourcev1.GitRepositorySpec, chartPath string) bool {
	if ref := spec.Reference; ref != nil && cmp.Or(ref.Commit, ref.Name, ref.SemVer, ref.Tag) != "" {
		return false
	}
	if remotes := r.expander.Remotes(); len(remotes) > 0 {
		return slices.ContainsFunc(remotes, func(remote string) bool { return git.SameRepository(remote, spec.URL) })
	}
	kind, _, _ := r.expander.Files.Stat(filepath.Join(r.expander.WorkTree, chartPath, "Chart.yaml"))
	if kind == workspace.File {
		r.inexact("this directory has no Git remote, and is taken for %s because it holds %s", nameOf(id), chartPath)
	}
	return kind == workspace.File
}

func clone(ctx context.Context, files *workspace.Reader, spec sourcev1.GitRepositorySpec) (*workspace.Reader, string, error) {
	ref, err := gitRef(ctx, files, spec.URL, cmp.Or(spec.Reference, &sourcev1.GitRepositoryRef{}))
	if err != nil {
		return nil, "", err
	}
	return files.Clone(ctx, git.Remote{URL: spec.URL, Ref: ref})
}

// gitRef picks in source-controller's order.
func gitRef(ctx context.Context, files *workspace.Reader, url string, asked *sourcev1.GitRepositoryRef) (string, error) {
	switch {
	case asked.Commit != "" || asked.Name != "":
		return cmp.Or(asked.Commit, asked.Name), nil
	case asked.SemVer != "":
		tags, err := files.Tags(ctx, url)
		if err != nil {
			return "", err
		}
		tag, err := chart.Choose(tags, asked.SemVer)
		return "refs/tags/" + tag, err
	case asked.Tag != "":
		return "refs/tags/" + asked.Tag, nil
	}
	return "refs/heads/" + cmp.Or(asked.Branch, "master"), nil
}
