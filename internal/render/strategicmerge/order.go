package strategicmerge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"gitops-build/internal/manifest"
)

// Reordering is a change of order that changes what an object does.
type Reordering struct {
	// Path is the list.
	Path   manifest.Path
	effect func(list *yaml.Node) string
	// after is the list as the patch has left it.
	after *yaml.Node
}

// EffectIn says what is different in an object, which later steps may have changed. It is "" if nothing is.
func (r Reordering) EffectIn(object *yaml.Node) string {
	// A list that is not found may be in a container that has been renamed.
	return r.effect(cmp.Or(nodeAt(object, r.Path), r.after))
}

// Reordered finds the lists whose order counts, and that a patch has reordered
// only because the items that it names move to the front.
func (s *Schemas) Reordered(before, patch, after *yaml.Node) []Reordering {
	return s.root(before).reordered(before, patch, after, manifest.ChildText(before, "kind"))
}

func (f field) reordered(before, patch, after *yaml.Node, kind string) []Reordering {
	if before == nil || after == nil || before.Kind != patch.Kind || manifest.ChildText(patch, patchDirective) == "replace" {
		return nil
	}
	f = f.refined(before)
	var found []Reordering
	if patch.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(patch.Content, 2) {
			if key := pair[0].Value; manifest.Child(patch, setElementOrder+key) == nil {
				found = append(found, f.child(key).reordered(manifest.Child(before, key), pair[1], manifest.Child(after, key), kind)...)
			}
		}
		return found
	}
	if _, keys := f.mergeKeys(); !slices.Equal(keys, []string{"name"}) || replacesList(patch) {
		return nil
	}
	var effect func(*yaml.Node) string
	switch list := f.path.Last(); {
	case list == "env":
		effect = func(list *yaml.Node) string { return brokenExpansion(before, list) }
	case list == "initContainers", list == "webhooks" && kind == "MutatingWebhookConfiguration":
		effect = func(list *yaml.Node) string { return overtaking(before, patch, list) }
	}
	if effect != nil && effect(after) != "" {
		found = append(found, Reordering{Path: f.path, effect: effect, after: manifest.CloneNode(after)})
	}
	for i, item := range patch.Content {
		name := manifest.ChildText(item, "name")
		found = append(found, f.item(i, item).reordered(itemNamed(before, name), item, itemNamed(after, name), kind)...)
	}
	return found
}

func replacesList(patch *yaml.Node) bool {
	return slices.ContainsFunc(patch.Content, func(item *yaml.Node) bool {
		return len(item.Content) == 2 && manifest.ChildText(item, patchDirective) == "replace"
	})
}

func indexNamed(list *yaml.Node, name string) int {
	return slices.IndexFunc(list.Content, func(item *yaml.Node) bool { return manifest.ChildText(item, "name") == name })
}

func itemNamed(list *yaml.Node, name string) *yaml.Node {
	if i := indexNamed(list, name); i >= 0 {
		return list.Content[i]
	}
	return nil
}

// overtaking finds an item that has passed one that the patch does not name.
// Where the patch names both, their order is what it asks for.
func overtaking(before, patch, after *yaml.Node) string {
	for i, item := range after.Content {
		name := manifest.ChildText(item, "name")
		for _, later := range after.Content[i+1:] {
			passed := manifest.ChildText(later, "name")
			if was := indexNamed(before, passed); was >= 0 && was < indexNamed(before, name) && indexNamed(patch, passed) < 0 {
				return fmt.Sprintf("%s now runs before %s", name, passed)
			}
		}
	}
	return ""
}

// brokenExpansion finds a variable that now comes before one that it uses.
// Kubernetes expands $(NAME) only from the variables above.
func brokenExpansion(before, after *yaml.Node) string {
	for i, item := range after.Content {
		name, value := manifest.ChildText(item, "name"), strings.ReplaceAll(manifest.ChildText(item, "value"), "$$", "")
		for _, later := range after.Content[i+1:] {
			used := manifest.ChildText(later, "name")
			was := indexNamed(before, name)
			if strings.Contains(value, "$("+used+")") && (was < 0 || was > indexNamed(before, used)) {
				return fmt.Sprintf("%s now comes before %s, so $(%s) in its value is not expanded", name, used, used)
			}
		}
	}
	return ""
}
