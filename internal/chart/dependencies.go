package chart

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"

	"gitops-build/internal/fault"
	"gitops-build/internal/workspace"
)

// dependencies gets what `helm dependency build` would put in the charts folder.
func (s *Source) dependencies(ctx context.Context, r *workspace.Reader, c *Chart, dir string, parents []string) ([]*Chart, error) {
	var fetched []*Chart
	for _, declared := range c.loaded.Metadata.Dependencies {
		if slices.ContainsFunc(c.loaded.Dependencies(), func(has *helmchart.Chart) bool { return has.Name() == declared.Name }) {
			continue
		}
		dependency, err := s.dependency(ctx, r, c, declared, dir, parents)
		if err != nil {
			return nil, fmt.Errorf("dependency %q of %s/Chart.yaml: %w", declared.Name, c.Folder, err)
		}
		// Two aliases of one chart need it once.
		if !slices.ContainsFunc(fetched, func(has *Chart) bool { return has.Digest == dependency.Digest }) {
			fetched = append(fetched, dependency)
		}
	}
	return fetched, nil
}

func (s *Source) dependency(ctx context.Context, r *workspace.Reader, c *Chart, declared *helmchart.Dependency, dir string, parents []string) (*Chart, error) {
	if at, ok := strings.CutPrefix(declared.Repository, "file://"); ok {
		if !filepath.IsAbs(at) {
			at = filepath.Join(dir, at)
		}
		dependency, err := s.local(ctx, r, filepath.Clean(at), parents)
		switch {
		case err != nil:
			return nil, err
		case dependency.Name() != declared.Name || declared.Version != "" && !Satisfies(dependency.Version(), declared.Version):
			return nil, fault.Errorf("%s holds %s %s, not %s %s", r.Name(at), dependency.Name(), dependency.Version(), declared.Name, declared.Version).
				WithFix("correct the dependency in Chart.yaml")
		}
		return dependency, nil
	}
	if declared.Repository == "" {
		return nil, fault.Errorf("it is not in the charts folder, and has no repository").WithFix("add one of the two")
	}
	version, err := lockedVersion(c.loaded.Lock, declared)
	if err != nil {
		return nil, err
	}
	return s.Remote(ctx, r, Ref{Repository: declared.Repository, Name: declared.Name, Version: version})
}

// lockedVersion returns the version that the chart's own Chart.lock chose.
func lockedVersion(lock *helmchart.Lock, declared *helmchart.Dependency) (string, error) {
	if lock == nil {
		return declared.Version, nil
	}
	for _, locked := range lock.Dependencies {
		if locked != nil && locked.Name == declared.Name && (declared.Version == "" || Satisfies(locked.Version, declared.Version)) {
			return locked.Version, nil
		}
	}
	return "", fault.Errorf("Chart.lock has no version of it that fits %q", declared.Version).WithFix("run helm dependency update, or delete Chart.lock")
}
