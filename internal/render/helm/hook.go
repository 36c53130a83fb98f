package helm

import (
	"slices"
	"strconv"
	"strings"

	"gitops-build/internal/manifest"
)

// Hook lists the events of a helm.sh/hook annotation.
type Hook []string

// HookOf returns the object's hook events, or none if it is not a hook.
func HookOf(draft manifest.Draft) Hook {
	text, ok := manifest.Get(draft.Fields, "metadata", "annotations", "helm.sh/hook").(string)
	if !ok {
		return nil
	}
	var hook Hook
	for event := range strings.SplitSeq(text, ",") {
		hook = append(hook, strings.ToLower(strings.TrimSpace(event)))
	}
	return hook
}

// On reports whether the hook runs for an action: install, upgrade, delete,
// rollback or test.
func (h Hook) On(action string) bool {
	return slices.ContainsFunc(h, func(event string) bool {
		if action == "test" {
			return event == "test" || event == "test-success"
		}
		return event == "pre-"+action || event == "post-"+action
	})
}

// Known reports whether Helm knows every event. It drops a hook that has another.
func (h Hook) Known() bool {
	return !slices.ContainsFunc(h, func(event string) bool {
		return !slices.ContainsFunc([]string{"install", "upgrade", "delete", "rollback", "test"}, Hook{event}.On)
	})
}

func (h Hook) String() string { return strings.Join(h, ",") }

// NameHooks gives a stable name to each hook that has only a generateName,
// which Flux cannot apply.
func NameHooks(drafts []manifest.Draft) {
	count := map[manifest.ID]int{}
	for _, draft := range drafts {
		if manifest.GetString(draft.Fields, "metadata", "name") != "" || len(HookOf(draft)) == 0 {
			continue
		}
		id := draft.ID()
		// Kubernetes cuts a generateName too, so that a Job's name fits in a label.
		name := strings.TrimRight(id.Name[:min(len(id.Name), 54)], "-.") + "-hook"
		if count[id]++; count[id] > 1 {
			name += "-" + strconv.Itoa(count[id])
		}
		metadata := manifest.GetMap(draft.Fields, "metadata")
		metadata["name"] = name
		delete(metadata, "generateName")
	}
}
