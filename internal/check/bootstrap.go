package check

import (
	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
)

func init() {
	register("bootstrap", Units, doubtfulBootstrap, finding.RootElsewhere, finding.SourceGuessed, finding.NotPortable)
}

// doubtfulBootstrap reports what is doubtful about a cluster's root and its source.
func doubtfulBootstrap(p *Pass) error {
	bootstrap := p.After.Bootstrap
	root := p.After.Root()
	if stray := bootstrap.StrayRoot; stray != nil && !hasWrongSource(root) {
		p.Report(strayRoot(stray, bootstrap.IsSynced))
	}
	if bootstrap.GuessedTop != "" {
		p.Report(guessedSource(bootstrap))
	}
	if !p.After.Settings.IsPublished || root.IsDefined() {
		return nil
	}
	for _, gap := range p.After.GapsOf(cluster.UnavailableSource, cluster.Blocked) {
		if unit := gap.Unit; unit != root && unit.Parent == root && unit.Source.PathIsRoot {
			p.Report(aboutUnit(unit, finding.NotPortable,
				"has this directory as its path, and so may be the root, but %s", gap.Reason).
				WithFix("if that source is this repository, say so with --local-sources %s=PATH; "+
					"if not, allow this finding", unit.Source.ID))
		}
	}
	return nil
}

func strayRoot(stray *cluster.Unit, isSynced bool) finding.Finding {
	outcome := "so Flux would apply that directory in place of this one, and prune the rest"
	if isSynced && stray.Source.LacksPath {
		outcome = "which this repository does not have"
	}
	f := aboutUnit(stray, finding.RootElsewhere, "has the path %s, %s", stray.Source.Path, outcome).
		WithFix("correct spec.path")
	if isSynced {
		f = f.WithFix("correct sync.path of the FluxInstance")
		// An artifact need not have the directories of the repository.
		f.IsGuess = stray.Source.ID.Kind != "GitRepository"
	}
	return f
}

func guessedSource(bootstrap cluster.Bootstrap) finding.Finding {
	guess := finding.New(finding.SourceGuessed,
		"the bootstrap source is assumed to start at %s, since its paths exist only relative to it",
		bootstrap.GuessedTop).
		WithFix("correct the paths; or if it does start there, say so with --local-sources GitRepository/%s=%s",
			bootstrap.Source, bootstrap.GuessedTop)
	// An artifact is often pushed from a subdirectory. A Git repository is read from its top.
	if bootstrap.IsGit {
		guess.Severity = finding.Warning
		guess.IsUncertain = true
	}
	return guess
}
