// Package stages keeps the order of Helm's hooks under Flux, by splitting a release into three parts that are applied in turn.
package stages

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

// hookOf returns an object's hook events, and its fields if it has any.
func hookOf(object manifest.Object) (manifest.Hook, manifest.Draft) {
	if object.ID.IsCRD() || !bytes.Contains(object.YAML, []byte(manifest.HookAnnotation)) {
		return nil, manifest.Draft{}
	}
	draft := manifest.Draft{Fields: object.Fields()}
	return manifest.HookOf(draft), draft
}

// ownStage returns the stage that an object asks for.
func ownStage(object manifest.Object) string {
	switch hook, _ := hookOf(object); {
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
		staged[i].Owner = ownStage(object)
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
				if staged[i].Owner == manifest.PostStage && staged[i].ID.Group == "" && !runs(staged[i].ID) {
					staged[i].Owner = manifest.MainStage
				}
			}
		}
	}
	slices.SortStableFunc(staged, func(a, b manifest.Object) int { return rank(a) - rank(b) })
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

// rank is -1 for an object without a stage.
func rank(object manifest.Object) int { return slices.Index(manifest.Stages, object.Owner) }

func runs(id manifest.ID) bool { return id.Group == "batch" && id.Kind == "Job" || id.IsCore("Pod") }

// LostOrder warns of each stage in which Helm would wait for a Job before it goes on to a hook with a higher weight.
func LostOrder(staged manifest.Set) finding.List {
	type hook struct {
		manifest.Object
		weight int
	}
	var hooks []hook
	for _, object := range staged {
		if events, draft := hookOf(object); len(events) > 0 && ownStage(object) == object.Owner {
			weight, _ := strconv.Atoi(strings.TrimSpace(draft.Annotation("helm.sh/hook-weight"))) // Helm takes anything else for 0.
			hooks = append(hooks, hook{object, weight})
		}
	}
	slices.SortStableFunc(hooks, func(a, b hook) int { return cmp.Compare(a.weight, b.weight) })
	var findings finding.List
	for _, stage := range manifest.Stages {
		first := slices.IndexFunc(hooks, func(h hook) bool { return h.Owner == stage && runs(h.ID) })
		for _, later := range hooks {
			if first >= 0 && later.Owner == stage && later.weight > hooks[first].weight {
				findings = append(findings, finding.New(finding.HookOrderLost,
					"by its weight, %s waits for %s to finish, and the stage %s applies both at once", later.ID, hooks[first].ID, stage).
					About(later.ID).At(later.Origin, later.Line).Because(stage).WithFix("make it wait by itself, as with an init container; or allow this if the order does not matter"))
			}
		}
	}
	return findings
}

// Moves warns of what would be deleted, or no longer be found, if after replaced before.
func Moves(before, after manifest.Set) finding.List {
	if len(before) > 0 && len(after) > 0 && rank(before[0]) >= 0 && rank(after[0]) < 0 {
		return finding.List{finding.New(finding.StageMoved, "the stages are gone, so a Kustomization that reads one of them would fail").
			WithFix("pass --stages, or first move the cluster back to one Kustomization")}
	}
	var findings finding.List
	earlier := before.ByID()
	for _, object := range after {
		if old, exists := earlier[object.ID]; exists && rank(old) >= 0 && rank(object) > rank(old) && !bytes.Contains(old.YAML, []byte("fluxcd.io/prune: disabled\n")) {
			findings = append(findings, finding.New(finding.StageMoved,
				"%s moves from the stage %s to %s, so Flux deletes it and creates it again", object.ID, old.Owner, object.Owner).
				About(object.ID).At(object.Origin, object.Line).WithFix("to keep it, first publish it with the annotation kustomize.toolkit.fluxcd.io/prune: disabled"))
		}
	}
	return findings
}
