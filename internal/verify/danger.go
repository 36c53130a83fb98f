package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
)

// DangerKind says why a change deserves a second look.
type DangerKind string

// The kinds of danger. Scripts rely on these names.
const (
	Removal   DangerKind = "removal"
	Immutable DangerKind = "immutable"
	Access    DangerKind = "rbac"
	Image     DangerKind = "image"
)

var dangerOrder = []DangerKind{Removal, Immutable, Access, Image}

// Danger is a change that a reviewer should see first.
type Danger struct {
	Kind    DangerKind
	ID      manifest.ID
	Message string
	// Field is the immutable field that changes, or "".
	Field string
}

// lostWith says what goes with an object of these kinds.
var lostWith = map[manifest.ID]string{
	{Kind: "Namespace"}:             "everything in it",
	{Kind: "PersistentVolumeClaim"}: "its data",
	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}: "every object of its kind",
}

// LostWith says what else is deleted with an object, or returns "".
func LostWith(id manifest.ID) string { return lostWith[id.GroupKind()] }

// immutableFields lists, by built-in kind, the fields that a cluster refuses to change.
var immutableFields = map[string][]string{
	"Deployment":               {"spec.selector"},
	"DaemonSet":                {"spec.selector"},
	"ReplicaSet":               {"spec.selector"},
	"StatefulSet":              {"spec.selector", "spec.volumeClaimTemplates", "spec.serviceName", "spec.podManagementPolicy"},
	"Job":                      {"spec.selector", "spec.template", "spec.completionMode"},
	"RoleBinding":              {"roleRef"},
	"ClusterRoleBinding":       {"roleRef"},
	"Service":                  {"spec.clusterIP"},
	"Secret":                   {"type"},
	"PersistentVolumeClaim":    {"spec.storageClassName", "spec.accessModes", "spec.volumeMode", "spec.volumeName", "spec.selector"},
	"StorageClass":             {"provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"},
	"PriorityClass":            {"value"},
	"CustomResourceDefinition": {"spec.scope"},
}

// dangersOf judges a change by its visible fields, so that an ignored one raises no alarm.
func dangersOf(change Change, before, after manifest.Map) []Danger {
	var dangers []Danger
	add := func(kind DangerKind, format string, args ...any) {
		danger := Danger{Kind: kind, ID: change.ID, Message: fmt.Sprintf(format, args...)}
		if !slices.Contains(dangers, danger) {
			dangers = append(dangers, danger)
		}
	}
	for _, field := range changedImmutableFields(change, before, after) {
		message := fmt.Sprintf("changes %s, which cannot be changed in place", field)
		dangers = append(dangers, Danger{Kind: Immutable, ID: change.ID, Message: message, Field: field})
	}
	if lost := LostWith(change.ID); lost != "" && change.Type == Removed && !change.IsOrphaned {
		add(Removal, "is removed, and pruning it deletes %s", lost)
	}
	touchesAccess := change.Type == Added
	for _, f := range change.Fields {
		if image := imageChange(f); image != "" {
			add(Image, "%s", image)
		}
		touchesAccess = touchesAccess || slices.Contains([]string{"rules", "subjects", "roleRef"}, f.Path[0].Key)
	}
	if isRBAC(change.ID) && touchesAccess {
		if grants := extraPermissions(manifest.GetList(after, "rules"), manifest.GetList(before, "rules")); len(grants) > 0 {
			add(Access, "grants more: %s", strings.Join(grants, "; "))
		}
		if subjects := newSubjects(before, after); len(subjects) > 0 {
			add(Access, "grants %s to %s", roleOf(after), strings.Join(subjects, ", "))
		}
	}
	return dangers
}

func changedImmutableFields(change Change, before, after manifest.Map) []string {
	var changed []string
	for _, f := range change.Fields {
		for _, field := range immutableIn(change, before, after) {
			isWithin := strings.HasPrefix(f.Path.Shape()+".", field+".")
			if isWithin && !slices.Contains(changed, field) && !onlySpellsOutDefault(f, after) {
				changed = append(changed, field)
			}
		}
	}
	return changed
}

// onlySpellsOutDefault reports whether a field comes or goes with the value that the API server gives it anyway.
func onlySpellsOutDefault(f Field, object manifest.Map) bool {
	if f.Type == Changed || f.Hidden {
		return false
	}
	inClaim, _ := strings.CutPrefix(f.Path.Shape(), "spec.volumeClaimTemplates.")
	if inClaim == "apiVersion" || inClaim == "kind" {
		return true
	}
	at := placeOf(object)
	for _, step := range f.Path {
		at = at.in(step.Key)
	}
	given := f.To
	if f.Type == Removed {
		given = f.From
	}
	fields, isMapping := given.(manifest.Map)
	// What a default depends on is not at hand, so such a field counts as changed.
	dependsOnOthers := f.Path.Last() == "imagePullPolicy"
	return (!isMapping || len(fields) == 0) && !dependsOnOthers && at.isAsIfAbsent(f.Path, given, nil)
}

func isForced(fields manifest.Map) bool {
	const key = "kustomize.toolkit.fluxcd.io/force"
	return strings.EqualFold(cmp.Or(manifest.GetString(fields, "metadata", "annotations", key), manifest.GetString(fields, "metadata", "labels", key)), "enabled")
}

func immutableIn(change Change, before, after manifest.Map) []string {
	group := change.ID.Group
	switch {
	case strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io"), change.Was != manifest.ID{} && !isRBAC(change.ID):
		return nil
	case (isForced(before) || isForced(after)) && LostWith(change.ID) == "":
		return nil // Flux replaces the object.
	case before["immutable"] == true:
		return []string{"data", "binaryData", "stringData", "type", "immutable"}
	}
	return immutableFields[change.ID.Kind]
}

func imageChange(f Field) string {
	from, _ := f.From.(string)
	to, _ := f.To.(string)
	container, _ := f.To.(manifest.Map)
	switch {
	case f.Path.Last() == "image" && f.Hidden:
		return "changes an image"
	case f.Path.Last() == "image" && from != "" && to != "":
		return from + " -> " + to
	case f.Path.Last() == "image" && to != "":
		return "adds " + to
	case manifest.GetString(container, "image") != "":
		return "adds " + manifest.GetString(container, "image")
	}
	return ""
}

func roleOf(binding manifest.Map) string {
	return manifest.GetString(binding, "roleRef", "kind") + "/" + manifest.GetString(binding, "roleRef", "name")
}

func newSubjects(before, after manifest.Map) []string {
	names := func(binding manifest.Map) []string {
		var all []string
		for _, s := range manifest.GetMaps(binding, "subjects") {
			all = append(all, manifest.ID{Kind: manifest.GetString(s, "kind"), Namespace: manifest.GetString(s, "namespace"), Name: manifest.GetString(s, "name")}.String())
		}
		return all
	}
	if roleOf(before) != roleOf(after) {
		return names(after)
	}
	known := positions(names(before))
	return slices.DeleteFunc(names(after), func(name string) bool {
		_, isKnown := known[name]
		return isKnown
	})
}

// DangerousRemovals returns the objects of before that after lacks, and whose removal destroys more than the object.
func DangerousRemovals(before, after manifest.Set, clusterKinds []manifest.ID) []Danger {
	var dangers []Danger
	for _, p := range matchIdentities(before, after, scopesIn(clusterKinds, before, after), nil) {
		if p.after == nil {
			dangers = append(dangers, dangersOf(Change{Type: Removed, ID: p.before.ID}, nil, nil)...)
		}
	}
	return dangers
}
