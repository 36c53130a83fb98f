package fetch

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/chart"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/host"
	"gitops-build/internal/lock"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

// gitTimeout limits each git command. It is twice what source-controller allows by default.
const gitTimeout = 2 * time.Minute

// Git returns the checkout that source-controller would make of a GitRepository.
func (f *Fetcher) Git(ctx context.Context, r *workspace.Reader, spec sourcev1.GitRepositorySpec) (Snapshot, error) {
	return f.get(ctx, r, gitOrigin{
		url: git.WithoutLogin(spec.URL), ref: *cmp.Or(spec.Reference, &sourcev1.GitRepositoryRef{}),
		remote: git.Remote{
			URL: r.Mirrors().Rewrite(spec.URL), Submodules: spec.RecurseSubmodules,
			Timeout: gitTimeout, AsCommitted: true,
		},
	})
}

type gitOrigin struct {
	// url is the source's own address, and remote has the one that is used.
	url    string
	ref    sourcev1.GitRepositoryRef
	remote git.Remote
}

const rangePrefix = "semver:"

// asked picks among the fields of ref in source-controller's order.
func (g gitOrigin) asked() string {
	switch {
	case g.ref.Commit != "" || g.ref.Name != "":
		return cmp.Or(g.ref.Commit, g.ref.Name)
	case g.ref.SemVer != "":
		return rangePrefix + g.ref.SemVer
	case g.ref.Tag != "":
		return "refs/tags/" + g.ref.Tag
	}
	return "refs/heads/" + cmp.Or(g.ref.Branch, "master")
}

func (g gitOrigin) pin(commit string) lock.Remote {
	return lock.Remote{URL: g.url, Ref: g.asked(), Commit: commit}
}

func (g gitOrigin) variant() string { return strconv.FormatBool(g.remote.Submodules) }

func (g gitOrigin) fixed() string { return g.ref.Commit }

func (g gitOrigin) newest(ctx context.Context) (string, error) {
	asked := g.asked()
	versions, isRange := strings.CutPrefix(asked, rangePrefix)
	if isRange {
		asked = "refs/tags/*"
	}
	g.remote.Ref = asked
	refs, err := git.ListRefs(ctx, g.remote)
	if err != nil {
		return "", errUnreachable(ctx, err)
	}
	if isRange {
		return newestInRange(refs, versions)
	}
	commit := refs[asked]
	if commit == "" {
		return "", fault.Errorf("the repository has no such ref").WithFix("correct spec.ref, or push that ref first")
	}
	return commit, nil
}

func newestInRange(refs map[string]string, versions string) (string, error) {
	tags := slices.Sorted(maps.Keys(refs))
	for i, ref := range tags {
		tags[i] = strings.TrimPrefix(ref, "refs/tags/")
	}
	// Flux takes only a tag that has all three numbers.
	tag, err := chart.Choose(slices.DeleteFunc(tags, func(tag string) bool { return !chart.IsExact(tag) }), versions)
	return refs["refs/tags/"+tag], err
}

func (g gitOrigin) download(ctx context.Context, commit string) (Files, error) {
	if !lock.IsCommit(commit) {
		return nil, fault.Errorf("ref.commit is not the whole hash of a commit").WithFix("give all of its digits")
	}
	dir, err := os.MkdirTemp(host.From(ctx).TempDir, "gitops-build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	g.remote.Ref = commit
	_, err = git.Clone(ctx, g.remote, dir)
	switch {
	case err == nil:
	case g.ref.Commit != "" && strings.Contains(err.Error(), "not our ref"):
		return nil, fault.Errorf("the repository has no such commit").WithFix("correct spec.ref, or push it first")
	default:
		return nil, errUnreachable(ctx, err)
	}
	return readTree(dir)
}

// readTree leaves out symlinks, as source-controller does.
func readTree(dir string) (Files, error) {
	files := Files{}
	size := 0
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return filepath.SkipDir
		case entry.Name() == ".git" || !entry.Type().IsRegular():
			return nil
		}
		data, err := disk.ReadFile(path)
		size += len(data)
		if disk.IsTooLarge(err) || size > manifest.MaxSize {
			return fault.Errorf("its files are larger than the limit of 256 MiB").OfKind(fault.ErrEnvironment).
				WithFix("clone it, and name the clone with --local-sources")
		}
		files[disk.Rel(dir, path)] = data
		return err
	})
	return files, err
}

// errUnreachable replaces the fix of git's error, which says nothing of sources.
func errUnreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fault.Errorf("%s", err.Error()).OfKind(fault.ErrEnvironment).WithFix(unreachableFix)
}
