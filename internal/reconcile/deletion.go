package reconcile

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"gitops-build/internal/cluster"
	"gitops-build/internal/manifest"
)

// Cause says why an object is deleted.
type Cause int

// The causes of a Deletion.
const (
	// Removed is an object that has left its applier, and that no other has.
	Removed Cause = iota
	// Moved is one that another applier has now, and does not take over in time. That one then creates it anew.
	Moved
	// WithApplier is one whose Kustomization or HelmRelease is deleted.
	WithApplier
	// Reinstalled is one whose release is uninstalled, since the HelmRelease now asks for another.
	Reinstalled
	// WithNamespace and WithDefinition are objects that go with their Namespace, or with their CRD.
	WithNamespace
	WithDefinition
)

// Deletion is an object of the base that the cluster loses, even if it is created again afterwards.
type Deletion struct {
	*Object
	Cause Cause
	// After is the deletion that leads to this one. It is nil for Removed, Moved and Reinstalled.
	After *Deletion
	// NewOwner is the applier that has the object now, or nil.
	NewOwner *Applier
	// IsRace is true if NewOwner may also be the quicker, since nothing orders the two.
	IsRace bool
}

// Origin returns the deletion that has started the chain.
func (d *Deletion) Origin() *Deletion {
	for d.After != nil {
		d = d.After
	}
	return d
}

// Change is the way from one Model to another.
type Change struct {
	Before, After *Model
	// Deletions has each cause before its effects.
	Deletions []*Deletion

	deleted map[manifest.ID]*Deletion
	// unknown holds the objects that After may lack only because of a gap.
	unknown map[manifest.ID]bool
}

// NewChange works out what Flux, Helm and Kubernetes delete.
func NewChange(before, after *Model) *Change {
	c := &Change{
		Before: before, After: after,
		deleted: map[manifest.ID]*Deletion{}, unknown: cluster.IDsLostToGaps(before.Index, after.Index),
	}
	for _, a := range before.Appliers {
		if now := c.Counterpart(a); now != nil {
			c.prune(a, now)
		}
	}
	for i := 0; i < len(c.Deletions); i++ { //nolint:intrange // Each deletion may add more to the list.
		c.cascade(c.Deletions[i])
	}
	return c
}

// Counterpart returns what an applier of the base is afterwards, or nil. The roots are the same, whatever their names.
func (c *Change) Counterpart(a *Applier) *Applier {
	if a == c.Before.Appliers[0] && (!c.Before.IsCluster() || !c.After.IsCluster() || c.After.Applier(a.ID) == nil) {
		return c.After.Appliers[0]
	}
	return c.After.Applier(a.ID)
}

// Deleted returns the deletion of an object, or nil if the cluster keeps it.
func (c *Change) Deleted(id manifest.ID) *Deletion { return c.deleted[c.Before.scopes.Identity(id)] }

// IsOrphaned reports whether an applier of the base stays in the cluster, although its parent no longer defines it.
func (c *Change) IsOrphaned(old *Applier) bool {
	if old.Parent == nil || c.After.Applier(old.ID) != nil || c.Deleted(old.ID) != nil || c.unknown[old.ID] {
		return false
	}
	// A parent that stays behind itself is reported in its place.
	parent := c.Counterpart(old.Parent)
	return parent != nil && !parent.IsSuspended() || c.Deleted(old.Parent.ID) != nil
}

func (c *Change) add(d Deletion) {
	if c.deleted[d.Key] == nil {
		c.deleted[d.Key] = &d
		c.Deletions = append(c.Deletions, &d)
	}
}

// prune deletes what has left an applier that stays. One that is suspended does so when it is resumed.
func (c *Change) prune(old, now *Applier) {
	if old.IsRelease() && c.ReasonToReinstall(old) != "" {
		c.deleteObjectsOf(old, Deletion{Cause: Reinstalled})
		return
	}
	// A Kustomization may see the commit before its parent has applied its new spec, so either one can prune.
	if !old.IsRelease() && !old.Policy().Prunes && !now.Policy().Prunes || old.IsRelease() && !now.IsKnown() {
		return
	}
	for _, o := range old.Objects {
		isHere := func(other *Object) bool { return other.By == now }
		stays := slices.ContainsFunc(c.copiesAfter(o), isHere) || slices.Contains(now.Skipped, o.Key)
		if !stays && !c.unknown[o.ID] && !c.isHandedToOperator(o) {
			c.deleteUnlessKept(Deletion{Object: o, Cause: Removed}, now)
		}
	}
}

// isHandedToOperator reports whether an object is the root's definition, in a cluster that the Flux Operator runs.
// The operator protects the live object from pruning when it takes over from flux bootstrap.
func (c *Change) isHandedToOperator(o *Object) bool {
	return o.Key == c.Before.Appliers[0].ID && c.After.Flux().Instance != nil
}

// copiesAfter also finds an object whose kind is known to have no namespace on one side only.
func (c *Change) copiesAfter(o *Object) []*Object {
	if copies := c.After.Copies(o.ID); len(copies) > 0 {
		return copies
	}
	return c.After.Copies(o.Key)
}

// ReasonToReinstall names the change for which helm-controller uninstalls the release of a HelmRelease that stays.
// It returns "" if there is none.
func (c *Change) ReasonToReinstall(old *Applier) string {
	now := c.After.Applier(old.ID)
	if now == nil {
		return ""
	}
	was := old.Release()
	is := now.Release()
	for _, setting := range []struct{ name, was, is string }{
		{"release name", was.Name, is.Name},
		{"target namespace", was.Namespace, is.Namespace},
		{"storage namespace", was.StorageNamespace, is.StorageNamespace},
		{"chart", chartNameOf(old), chartNameOf(now)},
	} {
		// A variable may have the value that the other side spells out.
		isKnown := setting.was != "" && setting.is != "" && !strings.Contains(setting.was+setting.is, "${")
		if isKnown && setting.was != setting.is {
			return fmt.Sprintf("%s from %s to %s", setting.name, setting.was, setting.is)
		}
	}
	return ""
}

// chartNameOf returns "" if it is not known. A path in Git, or the name of a source, need not be the chart's name.
func chartNameOf(a *Applier) string {
	if name := a.Chart().Name; name != "" || a.Source().Kind != "HelmRepository" {
		return name
	}
	return path.Base(manifest.GetString(a.Spec(), "chart", "spec", "chart"))
}

func (c *Change) deleteObjectsOf(a *Applier, like Deletion) {
	var pruner *Applier
	// A root that prunes itself leaves nobody who has taken its objects over.
	if like.After != nil && like.After.Origin().Cause != Reinstalled && c.Deleted(c.Before.Appliers[0].ID) == nil {
		pruner = c.Counterpart(like.After.Origin().By)
	}
	for _, o := range a.Objects {
		like.Object = o
		c.deleteUnlessKept(like, pruner)
	}
}

// deleteUnlessKept deletes an object, unless it asks to be kept or has another owner by the time that pruner runs.
func (c *Change) deleteUnlessKept(d Deletion, pruner *Applier) {
	if isKept(d.Object) {
		return
	}
	for _, other := range c.copiesAfter(d.Object) {
		// Flux prunes only what still has its labels. Helm leaves those, and deletes whatever its release has.
		takesLabels := !d.By.IsRelease() && !other.By.IsRelease() && !cluster.IsOnlyCreated(other.Object)
		isFirst := pruner != nil && (other.By == pruner || pruner.Follows(other.By) || pruner.IsSuspended())
		if takesLabels && (isFirst || c.hadCopy(other)) {
			return
		}
		d.NewOwner = other.By
		isNew := c.Before.Applier(other.By.ID) == nil
		d.IsRace = takesLabels && !isNew && pruner != nil && !other.By.Follows(pruner)
	}
	if d.Cause == Removed && d.NewOwner != nil {
		d.Cause = Moved
	}
	c.add(d)
}

// hadCopy reports whether another applier has had the object all along. It is then not known whose labels it has.
func (c *Change) hadCopy(o *Object) bool {
	isSameOwner := func(old *Object) bool { return old.By.ID == o.By.ID }
	copies := c.Before.Copies(o.ID)
	return len(copies) > 1 && slices.ContainsFunc(copies, isSameOwner) && c.Deleted(o.By.ID) == nil
}

// isKept reports whether the live object tells its applier never to delete it.
func isKept(o *Object) bool {
	if !o.By.IsRelease() {
		return o.NoPrune || cluster.IsPruneDisabled(o.Object)
	}
	policy := strings.TrimSpace(o.Annotation("helm.sh/resource-policy"))
	return o.NoPrune || o.IsHook() || strings.EqualFold(policy, "keep")
}

// cascade deletes what goes with an object.
func (c *Change) cascade(d *Deletion) {
	switch a := c.Before.Applier(d.Key); {
	case a != nil && a.Definition != nil:
		// A HelmRelease has no policy, and is uninstalled unless it is suspended.
		if !a.IsSuspended() && (a.IsRelease() || !a.Policy().Orphans) {
			c.deleteObjectsOf(a, Deletion{Cause: WithApplier, After: d})
		}
	case d.Key.IsCore("Namespace"):
		for _, o := range c.Contents(d.Object) {
			c.add(Deletion{Object: o, Cause: WithNamespace, After: d})
		}
	case d.Key.IsCRD():
		for _, o := range c.Contents(d.Object) {
			c.add(Deletion{Object: o, Cause: WithDefinition, After: d})
		}
	}
}

// Contents returns the objects of the base that a Namespace holds, or that a CRD defines.
func (c *Change) Contents(container *Object) []*Object {
	if container.Key.IsCRD() {
		return c.Before.byKind[container.DefinedKind()]
	}
	var contents []*Object
	for _, o := range c.Before.In(container.Key.Name) {
		if container.Key.IsCore("Namespace") && !o.IsHook() {
			contents = append(contents, o)
		}
	}
	return contents
}

// Outlives returns a test of whether an object of before stays in the cluster, although after no longer has it.
func Outlives(before, after *cluster.Index) func(manifest.Object) bool {
	change := sync.OnceValue(func() *Change { return NewChange(New(before), New(after)) })
	return func(object manifest.Object) bool {
		c := change()
		if c.Before.Object(object.ID) == nil {
			// It goes to another cluster, or Flux ignores it.
			return cluster.IsSkipped(object) || cluster.IsPruneDisabled(object) || !before.Owner(object).Policy.Prunes
		}
		return c.Deleted(object.ID) == nil
	}
}
