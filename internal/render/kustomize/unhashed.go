package kustomize

import (
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

// reportUnhashed warns of a reference that kept a generated object's name from
// before its hash. It goes by the names of fields, and so also covers the custom
// resources that kustomize has no field specs for.
func (e *evaluator) reportUnhashed(objects *set) {
	generated := map[string][]*object{}
	for _, o := range objects.all() {
		if !o.needsHash() {
			continue
		}
		for _, id := range o.previousIDs() {
			if !slices.Contains(generated[id.Name], o) {
				generated[id.Name] = append(generated[id.Name], o)
			}
		}
	}
	if len(generated) == 0 {
		return
	}
	buffer := pathBuffer()
	for _, o := range objects.all() {
		walkNodes(o.Root, buffer, func(path manifest.Path, parent, node *yaml.Node) {
			candidates := generated[node.Value]
			if len(candidates) == 0 {
				return
			}
			kind := referencedKind(path, parent)
			i := slices.IndexFunc(candidates, func(target *object) bool { return target.currentID().Kind == kind && mayBeMeant(target, o) })
			if i >= 0 && !existsBeside(objects, o, kind, node.Value) {
				e.warn(finding.ReferenceUnhashed, o.at(), o, unhashedFix(o, candidates[i]),
					"%s of %s names the %s %s, but the generated one is %s", path, o, kind, node.Value, candidates[i])
			}
		})
	}
}

// referencedKind returns ConfigMap or Secret if a field holds the name of one, and else "".
func referencedKind(path manifest.Path, parent *yaml.Node) string {
	keys := strings.Split(strings.ToLower(path.Shape()), ".")
	if keys[0] == "metadata" || keys[0] == "data" || keys[0] == "stringdata" {
		return ""
	}
	field := keys[len(keys)-1]
	if field == "name" {
		if kind := manifest.ChildText(parent, "kind"); kind != "" {
			return kind
		}
		field = keys[max(0, len(keys)-2)]
	}
	for _, ending := range []string{"s", "name", "ref", "key"} {
		field = strings.TrimSuffix(field, ending)
	}
	switch {
	// secretKey is a key in a Secret, where secretKeyRef names the Secret.
	case strings.HasSuffix(keys[len(keys)-1], "key"):
	case strings.HasSuffix(field, "configmap"):
		return "ConfigMap"
	case strings.HasSuffix(field, "secret"):
		return "Secret"
	}
	return ""
}

// mayBeMeant leaves out an object that serves another namespace, where one of the same name is a coincidence.
func mayBeMeant(target, referrer *object) bool {
	theirs, own := target.currentID().Namespace, referrer.currentID().Namespace
	return theirs == own || theirs == "" || own == "" || !target.isReferenced
}

func existsBeside(objects *set, referrer *object, kind, name string) bool {
	own := referrer.currentID().Namespace
	return slices.ContainsFunc(objects.byName[name], func(o *object) bool {
		id := o.currentID()
		return !o.removed && id.Kind == kind && id.Name == name && (id.Namespace == own || id.Namespace == "" || own == "")
	})
}

func unhashedFix(referrer, target *object) string {
	if own := referrer.currentID(); !own.IsClusterScoped() && !own.IsNsEquals(target.currentID()) {
		return "give the generator the namespace " + own.EffectiveNamespace() + ", since kustomize follows a reference only within a namespace"
	}
	return "list the field under nameReference in a file of configurations, or set disableNameSuffixHash"
}
