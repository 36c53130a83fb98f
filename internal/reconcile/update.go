package reconcile

import (
	"bytes"
	"maps"
	"slices"

	"gitops-build/internal/manifest"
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

// NamespacesOfChangedWorkloads returns those in which a workload is added, changed or removed.
func (c *Change) NamespacesOfChangedWorkloads() map[string]bool {
	namespaces := map[string]bool{}
	for _, o := range c.After.All {
		if o.IsWorkload() && c.IsChanged(o) {
			namespaces[o.Key.Namespace] = true
		}
	}
	for _, o := range c.Before.All {
		if o.IsWorkload() && c.After.Object(o.ID) == nil {
			namespaces[o.Key.Namespace] = true
		}
	}
	return namespaces
}

// MayStillHave reports whether the cluster may keep an object of the base as it was, although After does not have it.
func (c *Change) MayStillHave(old *Object) bool {
	return c.After.Object(old.ID) == nil && c.Deleted(old.ID) == nil
}

// Live returns After, in which the objects that stay behind can be looked up too: a policy, a claim or a Service that
// Flux does not prune still has its effect. Workloads are left out, and the Appliers and All are those of After.
func (c *Change) Live() *Model {
	live := new(*c.After)
	live.byID = maps.Clone(live.byID)
	live.byKind = maps.Clone(live.byKind)
	live.byNamespace = maps.Clone(live.byNamespace)
	live.definitions = map[manifest.ID][]*Object{}
	for _, o := range c.Before.All {
		if !c.MayStillHave(o) || c.unknown[o.ID] || o.IsWorkload() || o.IsHook() || live.byID[o.Key] != nil {
			continue
		}
		live.byID[o.Key] = []*Object{o}
		live.byKind[o.Key.GroupKind()] = append(slices.Clip(live.byKind[o.Key.GroupKind()]), o)
		live.byNamespace[o.Key.Namespace] = append(slices.Clip(live.byNamespace[o.Key.Namespace]), o)
	}
	return live
}
