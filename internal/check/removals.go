package check

import (
	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/verify"
)

func init() { register("removals", Replacement, dangerousRemovals, finding.DangerousRemoval) }

// keepFirst is the fix for an object that Flux would delete.
const keepFirst = "to keep it, first publish it with the annotation kustomize.toolkit.fluxcd.io/prune: disabled"

// dangerousRemovals reports each removal that destroys more than the object.
func dangerousRemovals(p *Pass) error {
	for _, gap := range p.Before.GapsOf(cluster.UnreadableTag) {
		p.Report(finding.New(finding.DangerousRemoval, "it is not known which objects this removes: %s", gap.Reason).
			WithFix("check that the tag %s is meant to be replaced", gap.Name))
	}
	for _, danger := range verify.DangerousRemovals(p.Before.Objects, p.After.Objects, p.After.Kinds.ClusterScoped) {
		p.Report(finding.New(finding.DangerousRemoval, "%s %s", danger.ID, danger.Message).
			About(danger.ID).WithFix(keepFirst))
	}
	return nil
}
