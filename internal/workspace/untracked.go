package workspace

import (
	"context"
	"path/filepath"

	"gitops-build/internal/git"
)

// Tracking says whether a fresh checkout would have a path. What lies outside any repository counts as tracked.
func (r *Reader) Tracking(ctx context.Context, path string) (git.Tracking, error) {
	if r.mount.holds(path) && r.mount.files[path].From != nil {
		return r.mount.files[path].From.Tracking(ctx, r.mount.files[path].Path)
	}
	p, err := r.locate(path)
	if err != nil || r.IsRemote() || r.checkouts().IsExported(filepath.Dir(p.resolved)) {
		return git.Tracked, err
	}
	top := git.Top(p.resolved)
	if top == "" {
		return git.Tracked, nil
	}
	tracking, err := git.Repo{Top: top}.Tracking(ctx, p.resolved)
	if tracking != git.Tracked {
		// Git's index and its ignore rules are not on the record.
		r.Unrepeatable()
	}
	return tracking, err
}
