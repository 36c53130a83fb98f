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
		fix := "give it the key or the variable, with --substitute or --with-objects"
		if gap.Kind == cluster.UnavailableSource {
			fix = "if you have a copy of the source, pass --local-sources " + gap.Unit.Source.ID.String() + "=PATH"
		}
		p.Report(aboutUnit(gap.Unit, finding.NotFollowed, "is not followed: %s", gap.Reason).
			WithFix("%s; or accept that its objects are unchecked, with --allow not-followed:Kustomization/%s",
				fix, gap.Unit.ID.Name))
	}
	return nil
}
