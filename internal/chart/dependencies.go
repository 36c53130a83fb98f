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

// fetchDependencies gets what `helm dependency build` would put in the charts directory.
func (s *Source) fetchDependencies(ctx context.Context, r *workspace.Reader, c *Chart, dir string, parents []string) error {
	if err := c.dropStrayCopies(ctx, r, dir); err != nil {
		return err
	}
	needed := map[*Chart]bool{}
	for _, declared := range c.loaded.Metadata.Dependencies {
		wanted, err := lockedVersion(c.loaded.Lock, declared)
		if err != nil {
			wanted = declared.Version // A copy that fits Chart.yaml serves, and a download reports the error.
		}
		copies := named(c.contained, declared.Name)
		if i := slices.IndexFunc(copies, func(has *Chart) bool { return wanted == "" || Satisfies(has.Version(), wanted) }); i >= 0 {
			needed[copies[i]] = true
			continue
		}
		if len(copies) > 0 && declared.Repository == "" {
			needed[copies[0]] = true // Findings reports it.
			continue
		}
		dependency, err := s.dependency(ctx, r, c, declared, dir, parents)
		switch {
		case err != nil && len(copies) == 0:
			return fmt.Errorf("dependency %q of %s/Chart.yaml: %w", declared.Name, c.Folder, err)
		case err != nil:
			r.Unrepeatable()
			needed[copies[0]] = true
			finding := c.staleFinding(declared, wanted, copies[0])
			finding.Message += ", since the right one cannot be fetched: " + err.Error()
			c.findings = append(slices.Clip(c.findings), finding)
		case len(copies) == 0:
			c.fetched = appendOnce(c.fetched, dependency)
		default:
			c.stale, c.fresh = append(c.stale, copies...), appendOnce(c.fresh, dependency)
		}
	}
	c.stale = slices.DeleteFunc(c.stale, func(has *Chart) bool { return needed[has] })
	return nil
}

// appendOnce adds a chart unless the list has it. Two aliases of one chart need it once.
func appendOnce(charts []*Chart, c *Chart) []*Chart {
	if slices.ContainsFunc(charts, func(has *Chart) bool { return has.Digest == c.Digest }) {
		return charts
	}
	return append(charts, c)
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
		return nil, fault.Errorf("it is not in the charts directory, and has no repository").WithFix("add one of the two")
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
