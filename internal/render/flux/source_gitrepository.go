package flux

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/chart"
	"gitops-build/internal/git"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

func init() { sources[sourcev1.GitRepositoryKind] = gitRepository{} }

// gitRepository is this repository, or one that can be cloned.
type gitRepository struct{ clusterOnly }

func (gitRepository) files(r *round, id manifest.ID, object *appliedObject) (sourceFolder, error) {
	if reason := r.whyForeign(manifest.GetMap(object.Fields, "spec")); reason != "" {
		return absent(id, reason), nil
	}
	return r.checkoutAt(r.WorkTree, object), nil
}

// whyForeign says why a source is not the work tree, or returns "".
// The work tree stands for the branch that Flux is bootstrapped on.
func (r *round) whyForeign(spec manifest.Map) string {
	addresses := r.Remotes()
	branches := []string{"", "main", "master"}
	if bootstrap := r.lookUp(sourceID(sourcev1.GitRepositoryKind, r.Namespace, bootstrapName)); bootstrap != nil {
		addresses = append(slices.Clip(addresses), manifest.GetString(bootstrap.Fields, "spec", "url"))
		if branch := branchOf(manifest.GetMap(bootstrap.Fields, "spec", "ref")); branch != "" {
			branches = []string{"", branch}
		}
	}
	url := manifest.GetString(spec, "url")
	ref := manifest.GetMap(spec, "ref")
	switch {
	case !slices.ContainsFunc(addresses, func(address string) bool { return git.SameRepository(address, url) }):
		return "is not this repository"
	case ref["commit"] != nil || ref["tag"] != nil || ref["semver"] != nil:
		return "is pinned to a tag or commit of this repository"
	case !slices.Contains(branches, branchOf(ref)):
		return "follows " + branchOf(ref) + ", which is not the branch that Flux is bootstrapped on"
	}
	return ""
}

func branchOf(ref manifest.Map) string {
	named := strings.TrimPrefix(manifest.GetString(ref, "name"), "refs/heads/")
	return cmp.Or(named, manifest.GetString(ref, "branch"))
}

func (gitRepository) chartWithin(ctx context.Context, c chartRequest, spec sourcev1.HelmChartSpec) error {
	source, err := c.checkOut(ctx, spec.Chart)
	if err != nil {
		return err
	}
	if c.into.Chart, err = c.helm.Charts.Local(ctx, source.files, filepath.Join(source.top, spec.Chart)); err != nil {
		return err
	}
	build := ""
	if spec.ReconcileStrategy == sourcev1.ReconcileStrategyRevision {
		build = source.commit[:min(12, len(source.commit))]
		if build == "" {
			c.inexact("Flux adds the commit to the chart's version, which the work tree cannot know")
		}
	}
	err = c.replaceDefaults(spec, build, func(name string) ([]byte, bool, error) {
		data, err := source.files.ReadFile(filepath.Join(source.top, name))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, false, nil
		}
		return data, true, err
	})
	c.chart.NeedsNewVersion = spec.ReconcileStrategy != sourcev1.ReconcileStrategyRevision
	c.chart.Digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(c.into.Chart.Content(), c.into.Defaults)))
	return err
}

// checkout is the files of a GitRepository. Only a clone has a commit.
type checkout struct {
	files       *workspace.Reader
	top, commit string
}

// checkOut returns the work tree, a directory that the user has named, or a clone.
func (c chartRequest) checkOut(ctx context.Context, chartPath string) (checkout, error) {
	r := c.round
	top := r.localFolder(c.source)
	var repository sourcev1.GitRepository
	// A source in a directory needs no definition.
	if err := r.load(c.source, &repository); err != nil && top == "" {
		return checkout{}, err
	}
	spec := repository.Spec
	if len(spec.Include) > 0 || spec.Ignore != nil || spec.RecurseSubmodules || spec.Verification != nil {
		c.inexact("include, ignore, recurseSubmodules and verify of %s are not followed", nameOf(c.source))
	}
	// Which repository this is depends on Git's settings, which no record shows.
	r.Files.Unrepeatable()
	switch {
	case top != "":
		return checkout{files: r.Files, top: top}, nil
	case !r.isCluster() && c.isWorkTree(c.source, spec, chartPath):
		return checkout{files: r.Files, top: r.WorkTree}, nil
	}
	files, commit, err := clone(ctx, r.Files, spec)
	if err != nil {
		return checkout{}, fmt.Errorf("%s: %w", nameOf(c.source), err)
	}
	if c.helm.Vault.Holds(spec.URL) {
		// Reports name each object's file, and would show the decrypted variable.
		files = files.Inside(files.Root(), c.source.String())
	}
	return checkout{files: files, top: files.Root(), commit: commit}, nil
}

// localFolder returns the directory that holds a Git source, if the user has named one or the cluster's
// Kustomizations would read it.
func (r *round) localFolder(id manifest.ID) string {
	if !r.isCluster() {
		return r.LocalSources[id.String()]
	}
	source, _ := r.filesOf(id) // A source that is not usable has no directory, and is cloned.
	return source.dir
}

// isWorkTree reports whether a GitRepository follows a branch of the repository
// available, so that a change to the chart shows before it is merged.
func (r *release) isWorkTree(id manifest.ID, spec sourcev1.GitRepositorySpec, chartPath string) bool {
	if ref := spec.Reference; ref != nil && cmp.Or(ref.Commit, ref.Name, ref.SemVer, ref.Tag) != "" {
		return false
	}
	if remotes := r.round.Remotes(); len(remotes) > 0 {
		return slices.ContainsFunc(remotes, func(remote string) bool { return git.SameRepository(remote, spec.URL) })
	}
	kind, _, _ := r.round.Files.Stat(filepath.Join(r.round.WorkTree, chartPath, "Chart.yaml"))
	if kind == workspace.File {
		r.inexact("this directory has no Git remote, and is taken for %s because it holds %s", nameOf(id), chartPath)
	}
	return kind == workspace.File
}

// clone picks a revision in source-controller's order.
func clone(
	ctx context.Context, files *workspace.Reader, spec sourcev1.GitRepositorySpec,
) (*workspace.Reader, string, error) {
	asked := cmp.Or(spec.Reference, &sourcev1.GitRepositoryRef{})
	ref := "refs/heads/" + cmp.Or(asked.Branch, "master")
	switch {
	case asked.Commit != "" || asked.Name != "":
		ref = cmp.Or(asked.Commit, asked.Name)
	case asked.SemVer != "":
		return files.CloneInRange(ctx, spec.URL, asked.SemVer, chart.Choose)
	case asked.Tag != "":
		ref = "refs/tags/" + asked.Tag
	}
	return files.Clone(ctx, git.Remote{URL: spec.URL, Ref: ref})
}
