package check

import (
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/verify"
)

func init() { register("removals", Replacement, dangerousRemovals, finding.DangerousRemoval) }

// keepFirst is the fix for an object that Flux would delete.
const keepFirst = "to keep it, first publish it with the annotation kustomize.toolkit.fluxcd.io/prune: disabled"

// dangerousRemovals reports each removal that destroys more than the object.
func dangerousRemovals(p *Pass) error {
	for _, gap := range p.Before.GapsOf(cluster.UnreadableTag) {
		f := finding.New(finding.DangerousRemoval, "it is not known which objects this removes: %s", gap.Reason).
			WithFix("check that the tag %s is meant to be replaced", gap.Name)
		f.IsUncertain = true
		p.Report(f)
	}
	dangers := verify.DangerousRemovals(p.Before.Objects, p.After.Objects, p.After.Kinds.ClusterScoped)
	if len(dangers) == 0 {
		return nil
	}
	outlives := cluster.Outlives(p.Before, p.After)
	lost := cluster.IDsLostToGaps(p.Before, p.After)
	for _, danger := range dangers {
		object := p.Before.Find(danger.ID)[0]
		if outlives(object) || lost[object.ID] {
			continue
		}
		f := finding.New(finding.DangerousRemoval, "%s %s", danger.ID, danger.Message).About(danger.ID)
		f.IsUncertain = mayBeBehindPlaceholder(p, object.ID)
		p.Report(withAdviceToKeep(p.Before, object, f))
	}
	return nil
}

func withAdviceToKeep(before *cluster.Index, object manifest.Object, f finding.Finding) finding.Finding {
	switch {
	case before.Origin.Kind == cluster.FromArtifact:
		return f.WithFix(keepFirst)
	case before.IsInstalledByHelm(object):
		return f.At(object.Origin, 0).
			WithFix("to keep it, first merge a change that gives it the annotation helm.sh/resource-policy: keep")
	}
	return f.At(object.Origin, 0).WithFix("to keep it, first merge a change that gives it the annotation " +
		"kustomize.toolkit.fluxcd.io/prune: disabled")
}

// mayBeBehindPlaceholder reports whether an object may still be there, under a name whose variable is no longer known.
func mayBeBehindPlaceholder(p *Pass, id manifest.ID) bool {
	return slices.ContainsFunc(p.After.GapsOf(cluster.UnknownVariable), func(gap cluster.Gap) bool {
		isInName := gap.Path.Shape() == "metadata.name" || gap.Path.Shape() == "metadata.namespace"
		wasKnown := !slices.ContainsFunc(p.Before.GapsOf(cluster.UnknownVariable), func(had cluster.Gap) bool {
			return had.Name == gap.Name
		})
		return isInName && wasKnown && gap.Object.Kind == id.Kind
	})
}
