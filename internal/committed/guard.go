package committed

import (
	"context"
	"path/filepath"
	"regexp"

	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifestdir"
)

// Guard keeps a run from writing over its own sources. It holds the real paths that the run will write.
type Guard map[string]bool

// NewGuard returns the Guard for some outputs. Those without a path do not count.
func NewGuard(outputs []manifestdir.Output) Guard {
	guard := Guard{}
	for _, output := range outputs {
		if output.Path != "" {
			guard[disk.Real(output.Path)] = true
		}
	}
	return guard
}

// Holds reports whether a path is an output, or is in one.
func (g Guard) Holds(path string) bool {
	_, ok := g.holder(path)
	return ok
}

// holder returns the output that path is, or is in.
func (g Guard) holder(path string) (string, bool) {
	for ; !g[path]; path = filepath.Dir(path) {
		if filepath.Dir(path) == path {
			return "", false
		}
	}
	return path, true
}

// Check fails if an output would replace a file that a target is made from.
func (g Guard) Check(t config.Target, origin cluster.Origin) error {
	if len(g) == 0 {
		return nil
	}
	for _, name := range origin.Files {
		if err := g.checkSource(t, origin.Kind, disk.Real(filepath.Join(t.Root, name))); err != nil {
			return err
		}
	}
	return nil
}

func (g Guard) checkSource(t config.Target, kind cluster.SourceKind, path string) error {
	output, isHeld := g.holder(path)
	if !isHeld || kind == cluster.FromChart && isBesideChart(t.Path, path) {
		return nil
	}
	name := disk.Rel(t.Root, path)
	return fault.Errorf("writing %s would touch %s, which is a source of %s", disk.Rel(t.Root, output), name, t.Label).
		At(name, 0).WithFix("keep the output apart from the sources")
}

// CheckAllTargets is Check for every target of the config file, without rendering any.
func (s Store) CheckAllTargets(ctx context.Context, g Guard) error {
	all, err := config.Resolve(config.Request{Dir: s.Request.Dir, File: s.Project.File})
	if err != nil {
		return err
	}
	for _, t := range all.Targets {
		if t.File == "" {
			continue
		}
		inputs := s.Renderer.Inputs(ctx, t)
		for path := range inputs.Paths {
			if !isFile(path) {
				continue
			}
			if err := g.checkSource(t, inputs.Kind, path); err != nil {
				return err
			}
		}
	}
	return nil
}

func isFile(path string) bool {
	info, err := disk.Stat(path)
	return err == nil && !info.IsDir()
}

var chartSources = regexp.MustCompile(`^(\.\.|templates|crds|charts)/`)

// isBesideChart reports whether path holds objects that were read only because
// Helm reads every file in a chart's directory.
func isBesideChart(chart, path string) bool {
	return !chartSources.MatchString(disk.Rel(disk.Real(chart), path)) && manifestdir.HoldsObjects(path)
}
