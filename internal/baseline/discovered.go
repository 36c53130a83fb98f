package baseline

import (
	"slices"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
)

// discover returns the entries for a directory of the base. Both sides get the same ones, so that a directory does
// not pass for removed just because another target has started to use it.
//
// They are the work tree's, and those that only the base would have. A change may have broken a cluster past
// recognition, deleted a target, or built another on it. Beside a cluster, a directory that it did not use was never
// deployed, and is left out.
func (c *checkout) discover(w WorkTree, dir string) ([]config.StarterEntry, error) {
	entries := slices.Clone(w.Project.Found)
	if w.Project.File != "" && len(entries) == 0 || disk.IsMissing(dir) {
		return entries, nil
	}
	earlier, err := w.DiscoverAt(c.top, dir)
	isCluster := func(entry config.StarterEntry) bool { return entry.IsRecursive }
	hasClusters := slices.ContainsFunc(earlier, isCluster)
	for _, entry := range earlier {
		i := slices.IndexFunc(entries, func(other config.StarterEntry) bool { return other.Path == entry.Path })
		switch {
		case i >= 0:
			entries[i].IsRecursive = entries[i].IsRecursive || entry.IsRecursive
		case entry.IsRecursive || !hasClusters:
			if slices.ContainsFunc(entries, func(other config.StarterEntry) bool { return other.Name == entry.Name }) {
				entry.Name = entry.Path
			}
			entries = append(entries, entry)
		}
	}
	return entries, err
}

// withEntriesOf returns the work tree's targets, with the entries that the base has added to the discovered ones.
func (w WorkTree) withEntriesOf(c *checkout) ([]config.Target, error) {
	if len(c.project.Found) == 0 || slices.Equal(c.project.Found, w.Project.Found) {
		return w.Project.Targets, nil
	}
	request := w.Request
	request.Discover = func(string) ([]config.StarterEntry, error) { return c.project.Found, nil }
	project, err := config.Resolve(request)
	if err != nil {
		return nil, err
	}
	// A target that is deleted is only the base's, unless the base lacks it too.
	return slices.DeleteFunc(project.Targets, func(t config.Target) bool {
		isAtBase := slices.ContainsFunc(c.targets, func(earlier config.Target) bool { return earlier.Name == t.Name })
		return isAtBase && isGone(w.Request.Checkouts, t)
	}), nil
}
