package manifest

import (
	"slices"
	"strconv"
	"strings"
)

// HookAnnotation makes an object a Helm hook.
const HookAnnotation = "helm.sh/hook"

// Hook lists the events of a helm.sh/hook annotation.
type Hook []string

// HookOf returns the object's hook events, or none if it is not a hook.
func HookOf(draft Draft) Hook {
	text, ok := Get(draft.Fields, "metadata", "annotations", HookAnnotation).(string)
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

// HookNames makes stable names for hooks that have only a generateName, which
// Flux cannot apply. It counts the hooks that would share a name.
type HookNames map[ID]int

// Next returns the name for a hook. id holds its generateName.
func (h HookNames) Next(id ID) string {
	// Kubernetes cuts a generateName too, so that a Job's name fits in a label.
	name := strings.TrimRight(id.Name[:min(len(id.Name), 54)], "-.") + "-hook"
	h[id]++
	if h[id] > 1 {
		name += "-" + strconv.Itoa(h[id])
	}
	return name
}

// NameHooks gives a stable name to each hook that has only a generateName.
func NameHooks(drafts []Draft) {
	names := HookNames{}
	for _, draft := range drafts {
		if GetString(draft.Fields, "metadata", "name") == "" && len(HookOf(draft)) > 0 {
			metadata := GetMap(draft.Fields, "metadata")
			metadata["name"] = names.Next(draft.ID())
			delete(metadata, "generateName")
		}
	}
}

// The stages of a release. Each is the Owner of its objects.
const (
	PreStage  = "pre"
	MainStage = "main"
	PostStage = "post"
)

// Stages lists them in the order in which they are applied.
var Stages = []string{PreStage, MainStage, PostStage}

// IsStage reports whether an object's Owner is a stage, and not a Flux Kustomization of a cluster.
func IsStage(owner string) bool { return slices.Contains(Stages, owner) }
