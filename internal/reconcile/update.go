package reconcile

import (
	"bytes"
	"slices"
)

// Earlier returns the live object that applying another would update, or nil if that is created.
func (c *Change) Earlier(o *Object) *Object {
	copies := c.Before.Copies(o.ID)
	if len(copies) == 0 || c.Deleted(o.ID) != nil {
		return nil
	}
	i := slices.IndexFunc(copies, func(old *Object) bool { return old.By.ID == o.By.ID })
	return copies[max(i, 0)]
}

// IsChanged reports whether an object is new, or differs from what it was.
func (c *Change) IsChanged(o *Object) bool {
	old := c.Earlier(o)
	return old == nil || !bytes.Equal(old.YAML, o.YAML)
}

// Alters reports whether an applier has other objects than at the base.
func (c *Change) Alters(a *Applier) bool {
	old := c.Before.Applier(a.ID)
	return old == nil || len(old.Objects) != len(a.Objects) || slices.ContainsFunc(a.Objects, c.IsChanged)
}

// Update is an object that changes in place.
type Update struct{ Before, After *Object }

// Updates returns the objects that Flux or Helm changes in place.
func (c *Change) Updates() []Update {
	var updates []Update
	for _, o := range c.After.All {
		if old := c.Earlier(o); old != nil && !bytes.Equal(old.YAML, o.YAML) && o.IsKeptUpToDate() {
			updates = append(updates, Update{old, o})
		}
	}
	return updates
}

// TouchesWorkloadsIn reports whether a workload of a namespace is added, changed or removed.
func (c *Change) TouchesWorkloadsIn(namespace string) bool {
	isChanged := func(o *Object) bool { return o.IsWorkload() && c.IsChanged(o) }
	isRemoved := func(o *Object) bool { return o.IsWorkload() && c.After.Object(o.ID) == nil }
	return slices.ContainsFunc(c.After.In(namespace), isChanged) ||
		slices.ContainsFunc(c.Before.In(namespace), isRemoved)
}

// MayStillHave reports whether the cluster may keep an object of the base as it was, although After does not have it.
func (c *Change) MayStillHave(old *Object) bool {
	return c.After.Object(old.ID) == nil && c.Deleted(old.ID) == nil
}
