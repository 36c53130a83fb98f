package check

import (
	"slices"

	"gitops-build/internal/finding"
	"gitops-build/internal/reconcile"
)

func init() { register("suspension", Admission, suspendedDependencies, finding.DependencySuspended) }

// suspendedDependencies reports each applier that waits for a suspended one. That is an error if the change starts
// the wait, or has something for the applier to do.
func suspendedDependencies(p *Pass) error {
	for _, a := range p.model().Appliers {
		if p.hasBase() {
			reportHeldChange(p, a)
		}
		blocker := blockerOf(a, p.baseModel())
		if blocker == nil {
			continue
		}
		f := onApplier(a, finding.DependencySuspended,
			"waits for %s, which is suspended, so it is not Ready, and no change reaches its objects", blocker).
			Because(blocker.String()).WithFix("resume %s, or remove it from dependsOn", blocker)
		f.RelatedFile = blocker.Definition.Origin
		f.IsUncertain = !p.hasBase()
		if p.hasBase() {
			old := p.baseModel().Applier(a.ID)
			f.IsExisting = old != nil && blockerOf(old, p.baseModel()) != nil && !p.change().Alters(a)
		}
		p.reportBeside(nil, finding.List{f})
	}
	return nil
}

// reportHeldChange warns of a change to an applier that is suspended itself, or whose source is. That is often meant.
func reportHeldChange(p *Pass, a *reconcile.Applier) {
	suspended := a.Definition
	if !a.IsSuspended() {
		suspended = p.model().Object(a.Source())
	}
	isSuspended := suspended != nil && suspended.Spec()["suspend"] == true
	if !isSuspended || p.baseModel().Applier(a.ID) == nil || !a.IsKnown() || !p.change().Alters(a) {
		return
	}
	f := onApplier(a, finding.DependencySuspended, "does not get this change while %s is suspended", suspended.ID).
		In("suspend").Because(suspended.ID.String() + " holds").WithFix("resume it when you want the change applied")
	f.IsUncertain = true
	p.Report(f)
}

// blockerOf returns a suspended applier that keeps another from running, or nil. base may be nil.
func blockerOf(a *reconcile.Applier, base *reconcile.Model) *reconcile.Applier {
	// What a suspended applier waits for is no concern of those that wait for it.
	running := []*reconcile.Applier{a}
	for i := 0; i < len(running) && !a.IsSuspended(); i++ {
		for _, dependency := range running[i].DependsOn() {
			hasNeverRun := base != nil && base.Applier(dependency.ID) == nil
			// Kustomizations with one source also wait for the same revision.
			needsRevision := !a.IsRelease() && dependency.Source() == running[i].Source()
			switch {
			case running[i].HasOwnTestFor(dependency):
			case dependency.IsSuspended() && (hasNeverRun || needsRevision):
				return dependency
			case !dependency.IsSuspended() && !slices.Contains(running, dependency):
				running = append(running, dependency)
			}
		}
	}
	return nil
}
