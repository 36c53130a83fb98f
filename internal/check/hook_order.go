package check

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/stages"
)

func init() { register("hook_order", Objects, lostHookOrder, finding.HookOrderLost) }

// lostHookOrder reports each stage in which Helm would wait for a Job before it goes on to a hook of a higher weight.
func lostHookOrder(p *Pass) error {
	if p.After.Root().Kind != cluster.Target {
		return nil
	}
	for _, stage := range p.After.UnitsOf(cluster.Stage) {
		hooks := hooksByWeight(stage)
		first := slices.IndexFunc(hooks, func(hook manifest.Object) bool { return stages.Runs(hook.ID) })
		if first < 0 {
			continue
		}
		for _, later := range hooks[first:] {
			if weightOf(later) > weightOf(hooks[first]) {
				p.Report(finding.New(finding.HookOrderLost,
					"by its weight, %s waits for %s to finish, and the stage %s applies both at once",
					later.ID, hooks[first].ID, stage.Name).On(later).Because(stage.Name).
					WithFix("make it wait by itself, as with an init container; " +
						"or allow this if the order does not matter"))
			}
		}
	}
	return nil
}

// hooksByWeight returns the hooks that have asked for a stage, and were not moved there for another's sake.
func hooksByWeight(stage *cluster.Unit) manifest.Set {
	hooks := slices.DeleteFunc(slices.Clone(stage.Applied), func(object manifest.Object) bool {
		return object.ID.IsCRD() || len(object.Hook()) == 0 || stages.AskedFor(object) != stage.Name
	})
	slices.SortStableFunc(hooks, func(a, b manifest.Object) int { return cmp.Compare(weightOf(a), weightOf(b)) })
	return hooks
}

func weightOf(hook manifest.Object) int {
	// Helm takes anything but a number for 0.
	weight, _ := strconv.Atoi(strings.TrimSpace(hook.Annotation("helm.sh/hook-weight")))
	return weight
}
