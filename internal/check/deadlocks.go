package check

import (
	"fmt"
	"slices"
	"strings"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
)

func init() { register("deadlocks", Admission, deadlocks, finding.Deadlock) }

// deadlocks reports each cycle of waits, whether it stops the running cluster or only a new one.
func deadlocks(p *Pass) error {
	if !p.model().HasDeadlock() {
		return nil
	}
	var before reconcile.Order
	if p.hasBase() {
		before = p.baseModel().Order(nil)
	}
	// Whoever sets up a cluster already makes by hand what the base needs and does not define.
	after := p.model().Order(before.Borrowed)
	var atBase, findings finding.List
	for _, cycle := range before.Deadlocks {
		atBase = append(atBase, deadlock(cycle, ""))
	}
	for _, cycle := range slices.DeleteFunc(after.Deadlocks, isDependencyCycle) {
		needed := neededIn(cycle)
		isRunning := len(needed) > 0 && p.hasBase() && !slices.ContainsFunc(needed, p.baseModel().Has)
		where := " on a new cluster"
		if isRunning || !slices.ContainsFunc(cycle, isSettledOnce) {
			where = ""
		}
		f := deadlock(cycle, where)
		mayBeMadeByHand := !p.hasBase() || !p.model().IsCluster() || !isRunning && bootstrapsAny(before, needed)
		f.IsUncertain = len(needed) > 0 && mayBeMadeByHand
		findings = append(findings, f)
	}
	p.reportBeside(atBase, findings)
	return nil
}

// isDependencyCycle reports whether a deadlock runs through a cycle of Kustomizations' dependsOn, which has a check
// of its own.
func isDependencyCycle(cycle reconcile.Deadlock) bool {
	return slices.ContainsFunc(cycle, func(w reconcile.Wait) bool {
		return !w.IsRelease() && w.Reason == reconcile.ForDependency && w.AnyOf[0].Follows(w.Applier)
	})
}

// isSettledOnce reports whether a running cluster may be past a wait, since an object that exists ends it for good.
func isSettledOnce(w reconcile.Wait) bool {
	return w.Reason == reconcile.ForObject || w.Reason == reconcile.ForDefinition ||
		w.Reason == reconcile.ForHealth && !w.AnyOf[0].IsReady
}

func neededIn(cycle reconcile.Deadlock) []manifest.ID {
	var needed []manifest.ID
	for _, w := range cycle {
		if w.Reason == reconcile.ForObject {
			needed = append(needed, w.Needed)
		}
	}
	return needed
}

// bootstrapsAny reports whether the base could not come up without some objects of the needed kinds being made first.
// Many repositories have a script that installs their CRDs, Namespaces or Secrets before Flux.
func bootstrapsAny(before reconcile.Order, needed []manifest.ID) bool {
	return slices.ContainsFunc(before.Deadlocks, func(cycle reconcile.Deadlock) bool {
		return slices.ContainsFunc(neededIn(cycle), func(had manifest.ID) bool {
			return slices.ContainsFunc(needed, func(id manifest.ID) bool {
				return id.Kind == had.Kind || id.Name == "" && had.Name == ""
			})
		})
	})
}

func deadlock(cycle reconcile.Deadlock, where string) finding.Finding {
	var steps []string
	for _, w := range cycle {
		if w.Reason != reconcile.ToBeApplied {
			steps = append(steps, describeWait(w))
		}
	}
	first := cycle[0]
	f := onApplier(first.Applier, finding.Deadlock, "never becomes Ready%s: %s", where, strings.Join(steps, "; "))
	f.Missing = first.Needed
	switch {
	case first.Reason == reconcile.ForHealth:
		return f.WithFix("stop waiting for %s there, or remove a dependsOn of the cycle", first.Needed)
	case first.Reason != reconcile.ForObject:
		return f.WithFix("remove a dependsOn of the cycle")
	case first.Needed.Name == "":
		return f.WithFix("move %s to a Kustomization of its own, which depends on the one that brings its CRD",
			first.NeededBy)
	}
	return f.WithFix("move %s to a Kustomization that is applied before %s", first.Needed, first.Applier)
}

func describeWait(w reconcile.Wait) string {
	provider := w.AnyOf[0]
	switch {
	case w.Reason == reconcile.ForDefinition:
		return fmt.Sprintf("%s exists only once %s is applied", w.Applier, provider.Applier)
	case w.Reason == reconcile.ForDependency:
		return fmt.Sprintf("%s depends on %s", w.Applier, provider.Applier)
	case w.Reason == reconcile.ForHealth && provider.IsReady:
		return fmt.Sprintf("%s waits for %s to be Ready", w.Applier, w.Needed)
	case w.Reason == reconcile.ForHealth:
		return fmt.Sprintf("%s waits for %s, which %s applies", w.Applier, w.Needed, provider.Applier)
	case w.Needed.Name == "":
		return fmt.Sprintf("%s needs its CRD, which %s brings", w.NeededBy, provider.Applier)
	}
	return fmt.Sprintf("%s needs %s, which comes with %s", w.NeededBy, w.Needed, provider.Applier)
}
