package pipeline

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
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

// noteUnread adds to a run the changed manifests that no target has read, since a green check says
// nothing of those. With targets named on the command line, others are expected.
func (p *Pipeline) noteUnread(run *report.Run) {
	if p.changes == nil || !p.project.All || run.Failed() {
		return
	}
	var outputs []manifestdir.Output
	for _, t := range p.project.Targets {
		outputs = append(outputs, manifestdir.Output{Path: t.Manifests})
	}
	committed, top := newSourceGuard(outputs), p.changes.repo.Top
	for changed := range p.changes.changed {
		// Git names a new folder, and not the files in it. A file that is gone is no manifest.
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
			return nil //nolint:nilerr // What cannot be read is no manifest.
		})
	}
	slices.Sort(run.Unread)
}
