// Package stages keeps the order of Helm's hooks under Flux, by splitting a release into three parts that are applied in turn.
package stages

import (
	"slices"

	"gitops-build/internal/manifest"
)

// hookOf returns an object's hook events. A CRD is never treated as a hook.
func hookOf(object manifest.Object) manifest.Hook {
	if object.ID.IsCRD() {
		return nil
	}
	return object.Hook()
}

// AskedFor returns the stage that an object asks for.
func AskedFor(object manifest.Object) string {
	switch hook := hookOf(object); {
	case object.ID.IsCRD(), object.ID.IsCore("Namespace"), slices.Contains(hook, "pre-install"), slices.Contains(hook, "pre-upgrade"):
		return manifest.PreStage
	case slices.Contains(hook, "post-install"), slices.Contains(hook, "post-upgrade"):
		return manifest.PostStage
	}
	return manifest.MainStage
}

// Assign returns the objects in the order of their stages, each with its stage as its Owner.
func Assign(set manifest.Set) manifest.Set {
	staged := slices.Clone(set)
	for i, object := range staged {
		staged[i].Owner = AskedFor(object)
	}
	needs := newNeeds(staged)
	// What an earlier stage needs would never come, since each waits until it is ready.
	for queue := indexesOf(staged, manifest.PreStage); len(queue) > 0; queue = queue[1:] {
		for _, i := range needs.of(staged[queue[0]]) {
			if staged[i].Owner != manifest.PreStage {
				staged[i].Owner, queue = manifest.PreStage, append(queue, i)
			}
		}
	}
	if len(indexesOf(staged, manifest.PostStage)) > 0 {
		for _, user := range indexesOf(staged, manifest.MainStage) {
			for _, i := range needs.of(staged[user]) {
				// A custom resource stays, since it may be a hook in order to wait for its controller in main.
				if staged[i].Owner == manifest.PostStage && staged[i].ID.Group == "" && !Runs(staged[i].ID) {
					staged[i].Owner = manifest.MainStage
				}
			}
		}
	}
	slices.SortStableFunc(staged, func(a, b manifest.Object) int { return Rank(a) - Rank(b) })
	return staged
}

func indexesOf(set manifest.Set, stage string) []int {
	var indexes []int
	for i, object := range set {
		if object.Owner == stage {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Rank orders the objects of different stages. It is -1 for an object without a stage.
func Rank(object manifest.Object) int { return slices.Index(manifest.Stages, object.Owner) }

// Runs reports whether an object runs to an end, which Helm would wait for.
func Runs(id manifest.ID) bool { return id.Group == "batch" && id.Kind == "Job" || id.IsCore("Pod") }
