package workspace

import (
	"context"
	"os"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/host"
)

type cloneKey struct {
	url, ref   string
	submodules bool
}

type clone struct{ dir, commit string }

// Clone returns a Reader that is confined to a checkout of a Git repository, and
// the commit of that checkout. Each ref of a repository is fetched once a run.
func (r *Reader) Clone(ctx context.Context, remote git.Remote) (*Reader, string, error) {
	if err := r.goOnline(remote.URL); err != nil {
		return nil, "", err
	}
	c, err := r.workspace.clones.Do(cloneKey{remote.URL, remote.Ref, remote.Submodules}, func() (clone, error) {
		dir, err := os.MkdirTemp(host.From(ctx).TempDir, "gitops-build-")
		if err != nil {
			return clone{}, err
		}
		dir = disk.Real(dir)
		r.workspace.cloneDirs.Store(dir, nil)
		commit, err := git.Clone(ctx, remote, dir)
		return clone{dir: dir, commit: commit}, fault.Mark(err, fault.ErrEnvironment)
	})
	if err != nil {
		return nil, "", err
	}
	return r.Inside(c.dir, git.WithoutLogin(remote.URL)), c.commit, nil
}

// Tags lists the tags of a remote Git repository.
func (r *Reader) Tags(ctx context.Context, url string) ([]string, error) {
	if err := r.goOnline(url); err != nil {
		return nil, err
	}
	tags, err := git.Tags(ctx, url)
	return tags, fault.Mark(err, fault.ErrEnvironment)
}

// Close removes the clones.
func (w *Workspace) Close() {
	for dir := range w.cloneDirs.Range {
		_ = os.RemoveAll(dir.(string)) // What is left is in the temporary directory.
	}
}
