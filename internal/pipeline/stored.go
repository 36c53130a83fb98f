package pipeline

import (
	"context"
	"os"
	"path/filepath"
	"regexp"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/render"
)

// readStored returns the manifests that lie at path.
func (p *Pipeline) readStored(t config.Target, path string) (manifest.Set, error) {
	if path == "" {
		return nil, nil
	}
	drafts, err := manifestdir.Reader{Files: p.renderer.Reader(t), Rendered: true}.Read(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	for i, draft := range drafts {
		if t.Recursive {
			drafts[i].Owner = manifest.LabelledOwner(draft.Fields)
		}
	}
	set := manifest.Finish(drafts)
	return set, set.CheckUnique()
}

// sourceGuard holds the real paths that a run will write.
type sourceGuard map[string]bool

func newSourceGuard(outputs []manifestdir.Output) sourceGuard {
	guard := sourceGuard{}
	for _, output := range outputs {
		if output.Path != "" {
			guard[disk.Real(output.Path)] = true
		}
	}
	return guard
}

// holder returns the output that path is, or is in.
func (g sourceGuard) holder(path string) (string, bool) {
	for ; !g[path]; path = filepath.Dir(path) {
		if filepath.Dir(path) == path {
			return "", false
		}
	}
	return path, true
}

// check fails if an output would replace a file that the target is made from.
func (g sourceGuard) check(r *rendered) error {
	if len(g) == 0 {
		return nil
	}
	for _, name := range r.Sources {
		if err := g.checkSource(r.target, r.Kind, disk.Real(filepath.Join(r.target.Root, name))); err != nil {
			return err
		}
	}
	return nil
}

func (g sourceGuard) checkSource(t config.Target, kind render.Kind, path string) error {
	if output, ok := g.holder(path); ok && (kind != render.Chart || !isBesideChart(t.Path, path)) {
		name := disk.Rel(t.Root, path)
		return fault.Errorf("writing %s would touch %s, which is a source of %s", disk.Rel(t.Root, output), name, t.Label).
			At(name, 0).WithFix("keep the output apart from the sources")
	}
	return nil
}

// checkOtherTargets guards the sources of the configured targets that this run does not render.
func (p *Pipeline) checkOtherTargets(ctx context.Context, g sourceGuard) error {
	if p.project.File == "" || p.project.All && len(p.untouched) == 0 {
		return nil
	}
	all, err := config.Resolve(config.Request{Dir: p.request.Dir, File: p.project.File})
	if err != nil {
		return err
	}
	for _, t := range all.Targets {
		if t.File == "" {
			continue
		}
		inputs := p.renderer.Inputs(ctx, t)
		for path := range inputs.Paths {
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				if err := g.checkSource(t, inputs.Kind, path); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

var chartSources = regexp.MustCompile(`^(\.\.|templates|crds|charts)/`)

// isBesideChart reports whether path holds objects that were read only because
// Helm reads every file in a chart's directory.
func isBesideChart(chart, path string) bool {
	return !chartSources.MatchString(disk.Rel(disk.Real(chart), path)) && manifestdir.HoldsObjects(path)
}
