package check

import (
	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
)

func init() { register("not_followed", Units, notFollowed, finding.NotFollowed) }

// notFollowed names each unit whose objects are unknown, unless it has a finding that says why.
func notFollowed(p *Pass) error {
	for _, gap := range p.After.GapsOf(cluster.UnavailableSource, cluster.Blocked) {
		if hasWrongSource(gap.Unit) {
			continue
		}
		p.Report(aboutUnit(gap.Unit, finding.NotFollowed, "is not followed: %s", gap.Reason).
			WithFix("%s; or accept that its objects are unchecked, with --allow not-followed:%s/%s",
				wayToFollow(gap), gap.Unit.Kind, gap.Unit.ID.Name))
	}
	return nil
}

func wayToFollow(gap cluster.Gap) string {
	switch {
	case gap.Kind == cluster.Blocked:
		return "give it the key or the variable, with --substitute or --with-objects"
	case gap.Unit.Kind == cluster.ResourceSet:
		return "export its providers from the cluster with their status, and pass them with --with-objects"
	case gap.Unit.Source.IsDownloadable:
		return "pass --fetch-sources, or name a copy with --local-sources " + gap.Unit.Source.ID.String() + "=PATH"
	}
	return "if you have a copy of the source, pass --local-sources " + gap.Unit.Source.ID.String() + "=PATH"
}
