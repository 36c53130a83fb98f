package pipeline

import (
	"os"
	"path/filepath"
	"strings"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/render"
	"gitops-build/internal/report"
)

// warnOfOrphans names each generated directory that is among the manifests of the targets, and belongs to none.
func (p *Pipeline) warnOfOrphans(run *report.Run) {
	if !p.project.All || p.project.File == "" || run.Err != nil {
		return
	}
	isKnown := map[string]bool{}
	for _, t := range p.project.Targets {
		isKnown[filepath.Clean(t.Manifests)] = true
	}
	for i, t := range p.project.Targets {
		for _, dir := range siblingsOf(t, isKnown) {
			if !isKnown[dir] && manifestdir.IsGenerated(dir) {
				p.newRendered(t, &render.Result{}, &run.Targets[i]).report(
					finding.New(finding.ManifestsOrphaned, "%s holds generated manifests, and no target has it as its own", disk.Rel(p.request.Dir, dir)).
						WithFix("if its target is deleted, delete the directory too"))
			}
			isKnown[dir] = true
		}
	}
}

// siblingsOf returns where a target of another name would have its manifests. It notes in isKnown where it has looked.
func siblingsOf(t config.Target, isKnown map[string]bool) []string {
	path := filepath.Clean(t.Manifests)
	above, below := filepath.Dir(path), ""
	if before, after, isNamed := strings.Cut(disk.Rel(t.Root, path), "/"+t.Name+"/"); isNamed {
		above, below = filepath.Join(t.Root, before), after
	}
	place := filepath.Join(above, "*", below)
	if t.Manifests == "" || isKnown[place] {
		return nil
	}
	isKnown[place] = true
	entries, _ := os.ReadDir(above) // A directory that is missing has no orphans.
	var siblings []string
	for _, entry := range entries {
		siblings = append(siblings, filepath.Join(above, entry.Name(), below))
	}
	return siblings
}
