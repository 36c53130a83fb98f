package chart

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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
	case strings.HasPrefix(ref.Repository, "file://") && !policy.File.PinsOnlyCharts():
		return skipCopy, nil // Its directory needs no pin, and its own dependencies may have one.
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

// dropStrayCopies leaves out the subcharts that a fresh checkout would lack, and that the lock is to decide.
func (c *Chart) dropStrayCopies(ctx context.Context, r *workspace.Reader, dir string) error {
	var kept []*Chart
	for _, subchart := range c.contained {
		at := filepath.Join(dir, "charts", subchart.entry)
		ref := c.refOf(subchart)
		use, err := useOfCopy(ctx, r, at, ref)
		if err != nil {
			return fmt.Errorf("%s: %w", r.Name(at), err)
		}
		// Nothing could take the place of a subchart without a repository.
		if use == skipCopy && ref.Repository != "" {
			continue
		}
		if use != useCopy {
			c.warnOfUnlocked(r.Name(at))
		}
		kept = append(kept, subchart)
	}
	c.contained = kept
	return nil
}

// refOf returns how Chart.yaml asks for a subchart. It is empty if it does not.
func (c *Chart) refOf(subchart *Chart) Ref {
	all := c.declared(subchart.Name())
	if len(all) == 0 {
		return Ref{}
	}
	declared := all[max(0, slices.IndexFunc(all, subchart.fits))]
	version, _ := lockedVersion(c.loaded.Lock, declared) // The download reports that error.
	return Ref{Repository: declared.Repository, Name: declared.Name, Version: version}
}

func (c *Chart) warnOfUnlocked(name string) {
	c.findings = append(slices.Clip(c.findings), finding.New(finding.ChartUnlocked,
		"the chart in %s is rendered, but Git ignores it and %s does not pin it", name, lock.Name).
		WithFix("run gitops-build lock; a subchart needs a repository in Chart.yaml for that"))
}
