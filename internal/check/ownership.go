package check

import (
	"slices"

	"gitops-build/internal/finding"
	"gitops-build/internal/reconcile"
)

func init() { register("ownership", Units, ownerConflicts, finding.OwnerConflict) }

// ownerConflicts reports the objects that two appliers have, and the releases that two HelmReleases have.
// Nothing refuses that. Each takes the object from the other, and either may delete it.
func ownerConflicts(p *Pass) error {
	m := p.model()
	if len(m.Appliers) == 1 {
		return nil
	}
	twins := reportSharedReleases(p)
	for _, object := range m.All {
		copies := m.Copies(object.ID)
		if len(copies) == 1 || !object.IsKeptUpToDate() {
			continue
		}
		first := copies[slices.IndexFunc(copies, (*reconcile.Object).IsKeptUpToDate)].By
		if first == object.By || twins[object.By] == first {
			continue
		}
		f := finding.New(finding.OwnerConflict,
			"%s is applied by both %s and %s, so they overwrite each other, and either may prune it",
			object.Key, first, object.By).
			On(object.Object).About(object.Key).Because(first.String() + " " + object.By.String()).
			WithFix("keep it in one of them")
		// Many clusters live with a chart that repeats a Namespace or a CRD.
		f.IsUncertain = !p.hasBase() && (first.IsRelease() || object.By.IsRelease())
		p.Report(f)
	}
	return nil
}

// reportSharedReleases returns, for each HelmRelease that it reports, the earlier one with the same release.
func reportSharedReleases(p *Pass) map[*reconcile.Applier]*reconcile.Applier {
	twins := map[*reconcile.Applier]*reconcile.Applier{}
	owners := map[reconcile.Release]*reconcile.Applier{}
	for _, a := range p.model().Appliers {
		if !a.IsRelease() || a.IsRemote() || a.IsSuspended() {
			continue
		}
		// Helm stores a release under its name alone.
		release := a.Release()
		release.Namespace = ""
		first := owners[release]
		if first == nil {
			owners[release] = a
			continue
		}
		twins[a] = first
		p.Report(onApplier(a, finding.OwnerConflict,
			"and %s both manage the release %s, so they overwrite each other, "+
				"and deleting either uninstalls it", first, release.Name).
			WithFix("give one of them another releaseName"))
	}
	return twins
}
