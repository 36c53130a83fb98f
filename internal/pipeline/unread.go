package pipeline

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/render"
	"gitops-build/internal/report"
)

func (p *Pipeline) noteRead(t config.Target, result *render.Result) {
	for _, name := range result.Sources {
		if p.changes != nil {
			p.read.Store(filepath.Join(t.Root, name), true)
		}
	}
}

// noteUnchecked adds to a run what a green check says nothing of. With targets named on the command line, others are expected.
func (p *Pipeline) noteUnchecked(run *report.Run) {
	if !p.project.All || run.Failed() {
		return
	}
	for _, gap := range p.project.LeftOut {
		run.LeftOut = append(run.LeftOut, gap.Name)
	}
	slices.Sort(run.LeftOut)
	run.LeftOut = slices.Compact(run.LeftOut)
	if p.changes != nil {
		p.noteUnread(run)
	}
}

// needAllTargets fails if the checkout hides some of the targets. It is for a result that stands for all of them.
func (p *Pipeline) needAllTargets() error {
	if !p.project.All || len(p.project.LeftOut) == 0 {
		return nil
	}
	return fault.Errorf("the result would lack some targets, since %w", p.project.LeftOut[0])
}

// noteUnread lists the changed manifests that no target has read.
func (p *Pipeline) noteUnread(run *report.Run) {
	var outputs []manifestdir.Output
	for _, t := range p.project.Targets {
		outputs = append(outputs, manifestdir.Output{Path: t.Manifests})
	}
	committed, top := newSourceGuard(outputs), p.changes.repo.Top
	for changed := range p.changes.changed {
		if p.request.Checkouts.Explain(changed) != nil && manifestdir.HasManifestName(changed) {
			run.Unread = append(run.Unread, disk.Rel(top, changed))
		}
		// Git names a new directory, and not the files in it. A file that is gone is not a manifest.
		_ = filepath.WalkDir(changed, func(path string, entry fs.DirEntry, err error) error {
			_, isRead := p.read.Load(path)
			_, isOutput := committed.holder(path)
			switch name := disk.Rel(top, path); {
			case err != nil:
			case strings.Contains("/"+name, "/.") || entry.Name() == "node_modules" || isOutput:
				if entry.IsDir() {
					return filepath.SkipDir
				}
			case !entry.IsDir() && !isRead && (manifestdir.IsMarker(entry.Name()) || manifestdir.HoldsObjects(path)):
				run.Unread = append(run.Unread, name)
			}
			return nil //nolint:nilerr // What cannot be read is not a manifest.
		})
	}
	slices.Sort(run.Unread)
}
