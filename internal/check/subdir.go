package check

import "gitops-build/internal/finding"

func init() { register("subdir", Upload, movedSubdir, finding.PathMissing) }

// movedSubdir reports a tag that has its objects in a directory which the new artifact lacks.
func movedSubdir(p *Pass) error {
	subdir := p.Release.Subdir
	for _, move := range p.Release.Moves {
		// A Kustomization that reads the top finds the objects anywhere beneath it.
		if subdir == "" || move.Subdir == "" || move.Subdir == "." || move.Subdir == subdir {
			continue
		}
		p.Report(finding.New(finding.PathMissing,
			"the tag %s has its objects in %s, and the new artifact has them in %s", move.Tag, move.Subdir, subdir).
			WithFix("keep --subdir as it was, or change the path of the Flux Kustomization too"))
	}
	return nil
}
