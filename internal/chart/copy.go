package chart

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"gitops-build/internal/finding"
	"gitops-build/internal/git"
	"gitops-build/internal/lock"
	"gitops-build/internal/workspace"
)

// copyUse says what to do with a copy on disk of a chart that could also be downloaded. Both kustomize and
// helm dependency build leave such copies behind, and a fresh checkout does not have them.
type copyUse int

const (
	useCopy copyUse = iota
	// useUnlockedCopy is for a lock from a release that took any copy for a part of the repository.
	useUnlockedCopy
	skipCopy
)

func useOfCopy(ctx context.Context, r *workspace.Reader, at string, ref Ref) (copyUse, error) {
	policy := r.Lock()
	if policy.File == nil && !policy.IsRequired && !policy.IsWriting {
		return useCopy, nil
	}
	tracking, err := r.Tracking(ctx, at)
	if err != nil || tracking == git.Tracked {
		return useCopy, err
	}
	_, request := ref.request()
	_, isPinned := policy.File.Chart(request)
	switch {
	case isPinned:
		return skipCopy, nil
	case tracking == git.Untracked:
		return useCopy, nil // The user may be about to commit it.
	case policy.IsWriting, policy.IsRequired && !policy.File.PinsOnlyCharts():
		return skipCopy, nil
	}
	return useUnlockedCopy, nil
}

// CopyOf loads the copy of a remote chart that lies in a directory, unless the lock is to decide what the chart is.
func (s *Source) CopyOf(ctx context.Context, r *workspace.Reader, dir string, ref Ref) (*Chart, error) {
	use, err := useOfCopy(ctx, r, dir, ref)
	if err != nil {
		return nil, err
	}
	if use == skipCopy {
		return s.Remote(ctx, r, ref)
	}
	c, err := s.Local(ctx, r, dir)
	if err == nil && use == useUnlockedCopy {
		c.warnOfUnlocked(r.Name(dir))
	}
	return c, err
}

// dropStrayCopies leaves out the copies of a remote dependency that the lock is to replace.
func (c *Chart) dropStrayCopies(ctx context.Context, r *workspace.Reader, dir string, ref Ref) error {
	for _, subchart := range named(c.contained, ref.Name) {
		at := filepath.Join(dir, "charts", subchart.entry)
		use, err := useOfCopy(ctx, r, at, ref)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", r.Name(at), err)
		case use == skipCopy:
			c.contained = slices.DeleteFunc(slices.Clone(c.contained), func(has *Chart) bool { return has == subchart })
		case use == useUnlockedCopy:
			c.warnOfUnlocked(r.Name(at))
		}
	}
	return nil
}

func (c *Chart) warnOfUnlocked(name string) {
	c.findings = append(slices.Clip(c.findings), finding.New(finding.ChartUnlocked,
		"the chart in %s is rendered, but Git ignores it and %s does not pin it", name, lock.Name).
		WithFix("run gitops-build lock"))
}
