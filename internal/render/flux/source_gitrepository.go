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

	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

func init() { sources[sourcev1.GitRepositoryKind] = gitRepository{} }

// gitRepository is this repository, or one that can be cloned.
type gitRepository struct{ clusterOnly }

func (g gitRepository) files(r *round, id manifest.ID, object *appliedObject) (sourceFolder, error) {
	if reason := r.whyForeign(manifest.GetMap(object.Fields, "spec")); reason != "" {
		return r.downloadable(absent(id, reason), object, g.download), nil
	}
	return r.artifactAt(r.WorkTree, object)
}

func (gitRepository) download(ctx context.Context, r *round, object *appliedObject) (sourceFolder, error) {
	var spec sourcev1.GitRepositorySpec
	if err := r.decodeSpec(object, &spec, "url", "ref", "recurseSubmodules"); err != nil {
		return sourceFolder{}, err
	}
	snapshot, err := r.Fetcher.Git(ctx, r.Files, spec)
	if err != nil {
		return sourceFolder{}, err
	}
	return r.artifactOf(r.checkoutOf(snapshot, object.ID(), git.WithoutLogin(spec.URL)), rulesOf(object))
}

// whyForeign says why a source is not the work tree, or returns "".
// The work tree stands for the branch that Flux is bootstrapped on.
func (r *round) whyForeign(spec manifest.Map) string {
	addresses := r.Remotes()
	branches := []string{"", "main", "master"}
	bootstrap := cmp.Or(r.lookUp(r.bootstrapSource(sourcev1.GitRepositoryKind)), r.lookUp(r.start.renamed))
	if bootstrap != nil {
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

func (g gitRepository) chartWithin(ctx context.Context, c chartRequest, spec sourcev1.HelmChartSpec) error {
	source, err := g.holderOfChart(ctx, c, spec.Chart)
	if err != nil {
		return err
	}
	source, err = source.read(ctx, completion{mayDownload: true}, func(source sourceFolder) error {
		return c.loadFrom(ctx, source, spec)
	})
	if source.absence != "" {
		return fault.Errorf("its chart is not available, since %s", source.absence).OfKind(errUnavailable).
			WithFix("name a copy of that source with --local-sources")
	}
	return err
}

// holderOfChart returns the work tree, a directory that the user has named, or a clone.
func (g gitRepository) holderOfChart(ctx context.Context, c chartRequest, chartPath string) (sourceFolder, error) {
	r := c.round
	local, err := r.localFiles(c.source)
	if err != nil {
		return local, err
	}
	var repository sourcev1.GitRepository
	// A source in a directory needs no definition.
	if err := r.load(c.source, &repository); err != nil && local.dir == "" {
		return local, err
	}
	c.noteVerification(repository.Spec.Verification != nil)
	// Which repository this is depends on Git's settings, which no record shows.
	r.Files.Unrepeatable()
	switch {
	case local.dir != "":
		return local, nil
	case !r.isCluster() && c.isWorkTree(c.source, repository.Spec, chartPath):
		return r.checkoutAt(r.WorkTree), nil
	}
	clone, err := g.download(ctx, r, r.find(c.source))
	if err != nil {
		return clone, fmt.Errorf("%s: %w", nameOf(c.source), err)
	}
	return clone, nil
}

// loadFrom packages a chart from the files of a source, as source-controller does.
func (c chartRequest) loadFrom(ctx context.Context, source sourceFolder, spec sourcev1.HelmChartSpec) (err error) {
	if c.into.Chart, err = c.helm.Charts.Local(ctx, source.files, source.join(spec.Chart)); err != nil {
		return err
	}
	build := ""
	if spec.ReconcileStrategy == sourcev1.ReconcileStrategyRevision {
		build = source.revision[:min(12, len(source.revision))]
		if build == "" {
			c.inexact("Flux adds the commit to the chart's version, which the work tree cannot know")
		}
	}
	err = c.replaceDefaults(spec, build, func(name string) ([]byte, bool, error) {
		data, err := source.files.ReadFile(source.join(name))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, false, nil
		}
		return data, true, err
	})
	c.chart.NeedsNewVersion = spec.ReconcileStrategy != sourcev1.ReconcileStrategyRevision
	c.chart.Digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(c.into.Chart.Content(), c.into.Defaults)))
	return err
}

// localFiles returns a Git source if the user has named its directory, or if the cluster's Kustomizations would read it
// from the work tree. Otherwise the result has no directory.
func (r *round) localFiles(id manifest.ID) (sourceFolder, error) {
	if r.isCluster() {
		return r.filesOf(id)
	}
	return r.checkoutAt(r.LocalSources[id.String()]), nil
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
