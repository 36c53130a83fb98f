package check

import (
	"slices"

	"gitops-build/internal/finding"
	"gitops-build/internal/reconcile"
)

func init() { register("orphans", Replacement, orphanedAppliers, finding.OwnerConflict) }

// orphanedAppliers reports each Kustomization or HelmRelease that leaves the repository and not the cluster, and so
// goes on applying objects that another has now.
func orphanedAppliers(p *Pass) error {
	if !p.hasBase() {
		return nil
	}
	c := p.change()
	for _, old := range c.Before.Appliers {
		if !c.IsOrphaned(old) || old.IsSuspended() {
			continue
		}
		i := slices.IndexFunc(old.Objects, func(o *reconcile.Object) bool {
			now := c.After.Object(o.ID)
			return now != nil && o.IsKeptUpToDate() && now.IsKeptUpToDate()
		})
		if i < 0 {
			continue
		}
		shared := c.After.Object(old.Objects[i].ID)
		now := shared.By
		f := onApplier(now, finding.OwnerConflict, "applies %s, and so does %s, which stays in the cluster "+
			"since %s does not prune it", shared.Key, old, old.Parent).
			WithFix("first merge a change that suspends %s, and delete it from the cluster afterwards", old)
		f.Missing = old.ID
		// If its files are gone, it only fails.
		f.IsUncertain = !old.IsRelease() && (old.Source() != now.Source() || old.Path() != now.Path())
		p.Report(f)
	}
	return nil
}
