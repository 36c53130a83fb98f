package helmrelease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/chart"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/input"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
)

// clone is a checkout of a GitRepository. The work tree has no commit.
type clone struct{ dir, commit string }

// Close removes the clones.
func (x *Expander) Close() {
	for _, c := range x.clones {
		_ = os.RemoveAll(c.dir) // What is left lies in the temporary folder.
	}
}

func (r *release) fromGit(ctx context.Context, into *helm.Release, id manifest.ID, spec sourcev1.HelmChartSpec) error {
	var repository sourcev1.GitRepository
	if err := r.objects.load(id, &repository); err != nil {
		return err
	}
	if s := repository.Spec; len(s.Include) > 0 || s.Ignore != nil || s.RecurseSubmodules || s.Verification != nil {
		r.inexact("include, ignore, recurseSubmodules and verify of %s are not followed", nameOf(id))
	}
	// Which repository this is rests on Git's settings, which no record shows.
	r.env.Files.Unrepeatable()
	at, files := clone{dir: r.expander.WorkTree}, r.env.Files
	var err error
	if !r.isWorkTree(id, repository.Spec, spec.Chart) {
		if at, err = r.clone(ctx, repository.Spec); err != nil {
			return fmt.Errorf("%s: %w", nameOf(id), err)
		}
		files = files.Inside(at.dir, git.WithoutLogin(repository.Spec.URL))
	}
	if into.Chart, err = r.env.Charts.Local(ctx, files, filepath.Join(at.dir, spec.Chart)); err != nil {
		return err
	}
	build := ""
	if spec.ReconcileStrategy == sourcev1.ReconcileStrategyRevision {
		if build = at.commit[:min(12, len(at.commit))]; build == "" {
			r.inexact("Flux adds the commit to the chart's version, which the work tree cannot know")
		}
	}
	return r.replaceDefaults(into, spec, build, func(name string) ([]byte, bool, error) {
		data, err := files.ReadFile(filepath.Join(at.dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, false, nil
		}
		return data, true, err
	})
}

// isWorkTree reports whether a GitRepository follows a branch of the repository
// at hand, so that a change to the chart shows before it is merged.
func (r *release) isWorkTree(id manifest.ID, spec sourcev1.GitRepositorySpec, chartPath string) bool {
	if ref := spec.Reference; ref != nil && cmp.Or(ref.Commit, ref.Name, ref.SemVer, ref.Tag) != "" {
		return false
	}
	if remotes := r.expander.Remotes(); len(remotes) > 0 {
		return slices.ContainsFunc(remotes, func(remote string) bool { return git.SameRepository(remote, spec.URL) })
	}
	kind, _, _ := r.env.Files.Stat(filepath.Join(r.expander.WorkTree, chartPath, "Chart.yaml"))
	if kind == input.File {
		r.inexact("this folder has no Git remote, and is taken for %s because it holds %s", nameOf(id), chartPath)
	}
	return kind == input.File
}

func (r *release) clone(ctx context.Context, spec sourcev1.GitRepositorySpec) (clone, error) {
	if r.env.Charts.Offline {
		return clone{}, fault.Errorf("it is remote, and --offline forbids a download").WithFix("drop --offline")
	}
	asked := cmp.Or(spec.Reference, &sourcev1.GitRepositoryRef{})
	x, key := r.expander, fmt.Sprint(spec.URL, *asked)
	if c, ok := x.clones[key]; ok {
		return c, nil
	}
	ref, err := gitRef(ctx, spec.URL, asked)
	if err != nil {
		return clone{}, err
	}
	dir, err := os.MkdirTemp("", "gitops-build-")
	if err != nil {
		return clone{}, err
	}
	c := clone{dir: disk.Real(dir)}
	c.commit, err = git.Clone(ctx, spec.URL, ref, c.dir)
	if x.clones == nil {
		x.clones = map[string]clone{}
	}
	x.clones[key] = c
	return c, err
}

// gitRef picks in source-controller's order.
func gitRef(ctx context.Context, url string, asked *sourcev1.GitRepositoryRef) (string, error) {
	switch {
	case asked.Commit != "" || asked.Name != "":
		return cmp.Or(asked.Commit, asked.Name), nil
	case asked.SemVer != "":
		tags, err := git.Tags(ctx, url)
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
