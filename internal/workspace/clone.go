package workspace

import (
	"cmp"
	"context"
	"os"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/host"
	"gitops-build/internal/lock"
)

type cloneKey struct {
	url, ref   string
	submodules bool
}

type clone struct{ dir, commit string }

// Clone returns a Reader that is confined to a checkout of a Git repository, and the commit of that checkout.
// It is the commit that the lock has, if it has one.
func (r *Reader) Clone(ctx context.Context, remote git.Remote) (*Reader, string, error) {
	if lock.IsCommit(remote.Ref) {
		return r.clone(ctx, remote)
	}
	if err := r.goOnline(remote.URL); err != nil {
		return nil, "", err
	}
	found := lock.Remote{URL: git.WithoutLogin(remote.URL), Ref: cmp.Or(remote.Ref, "HEAD")}
	pin, err := r.Lock().Follow(found)
	if err != nil {
		return nil, "", err
	}
	remote.Ref = cmp.Or(pin.Commit, remote.Ref)
	files, commit, err := r.clone(ctx, remote)
	switch {
	case err != nil && pin.Commit != "":
		return nil, "", fault.Errorf("the commit that %s has for it: %w", lock.Name, err).
			WithFix("check your Git credentials; if the commit is gone, run gitops-build lock --update")
	case err != nil:
		return nil, "", err
	}
	found.Commit = commit
	r.pins.AddRemote(found)
	return files, commit, nil
}

// clone fetches each ref of a repository once a run.
func (r *Reader) clone(ctx context.Context, remote git.Remote) (*Reader, string, error) {
	if err := r.goOnline(remote.URL); err != nil {
		return nil, "", err
	}
	label := git.WithoutLogin(remote.URL)
	remote.URL = r.scope.Mirrors.Rewrite(remote.URL)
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
	return r.Inside(c.dir, label), c.commit, nil
}

// Close removes the clones.
func (w *Workspace) Close() {
	for dir := range w.cloneDirs.Range {
		_ = os.RemoveAll(dir.(string)) // What is left is in the temporary directory.
	}
}
