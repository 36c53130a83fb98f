package strategicmerge

import (
	"cmp"
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"gitops-build/internal/manifest"
)

func (f field) mergeList(value, patch *yaml.Node) (*yaml.Node, error) {
	var items []*yaml.Node
	for _, item := range patch.Content {
		directive, err := f.directiveOf(item)
		switch {
		case err != nil:
			return nil, err
		case directive == "" || len(item.Content) > 2:
			items = append(items, item)
		// An item that holds only a directive speaks of the whole list.
		case directive == "delete":
			return nil, nil
		case directive == "replace":
			value = nil
		}
	}
	merged := editable(value, patch)
	var err error
	switch merges, keys := f.mergeKeys(); {
	case !merges:
		merged.Content, err = f.withoutDirectives(items)
	case len(keys) == 0:
		merged.Content = union(items, merged.Content)
	default:
		merged.Content, err = f.mergeItems(merged.Content, items, keys, value == nil)
	}
	return merged, err
}

// withoutDirectives prepares the items that replace a list. Nothing in them has
// anything to merge with or to delete.
func (f field) withoutDirectives(nodes []*yaml.Node) ([]*yaml.Node, error) {
	cleaned := make([]*yaml.Node, 0, len(nodes))
	for _, node := range nodes {
		isMapping := node.Kind == yaml.MappingNode
		if isMapping && len(node.Content) == 2 && manifest.ChildText(node, patchDirective) == "replace" {
			continue
		}
		clone := editable(node, nil)
		if isMapping && manifest.ChildText(node, patchDirective) == "replace" {
			setChild(clone, keyNode(clone, patchDirective), nil)
		}
		for i := 0; isMapping && i < len(clone.Content); i += 2 {
			if key := clone.Content[i].Value; isDirective(key) {
				return nil, f.errorf("use a JSON patch, or give the list's merge key in an openapi schema",
					"the list has no merge key, so the patch replaces all of it, and %s inside it cannot be followed", key)
			}
		}
		var err error
		if clone.Content, err = f.cleanChildren(clone); err != nil {
			return nil, err
		}
		cleaned = append(cleaned, clone)
	}
	return cleaned, nil
}

func (f field) cleanChildren(node *yaml.Node) ([]*yaml.Node, error) {
	if node.Kind != yaml.MappingNode {
		return f.withoutDirectives(node.Content)
	}
	for i := 1; i < len(node.Content); i += 2 {
		values, err := f.withoutDirectives(node.Content[i : i+1])
		if err != nil {
			return nil, err
		}
		node.Content[i] = cmp.Or(append(values, &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"})...)
	}
	return node.Content, nil
}

// union returns the scalars of both lists, each once.
func union(first, second []*yaml.Node) []*yaml.Node {
	var all []*yaml.Node
	for _, item := range slices.Concat(first, second) {
		if item.Kind != yaml.ScalarNode || !slices.ContainsFunc(all, func(other *yaml.Node) bool { return other.Value == item.Value }) {
			all = append(all, item)
		}
	}
	return all
}

// mergeItems returns the patch's items in its order, then the others in theirs.
func (f field) mergeItems(others, patches []*yaml.Node, keys []string, isNew bool) ([]*yaml.Node, error) {
	var patched []*yaml.Node
	for i, patch := range patches {
		if manifest.IsNull(patch) || patch.Kind == yaml.MappingNode && len(patch.Content) == 0 {
			continue
		}
		hasKey := manifest.ChildText(patch, keys[0]) != ""
		if !hasKey && slices.ContainsFunc(others, deletedBy(patch)) {
			others = slices.DeleteFunc(others, deletedBy(patch))
			continue
		}
		if !hasKey && !isNew {
			return nil, f.errorf("add "+keys[0]+" to the item", "item %d of the patch has no %s, which says which item it is for", i+1, keys[0])
		}
		identity := resolveKeys(patch, keys, others, patches)
		isSame := func(item *yaml.Node) bool { return hasKey && slices.Equal(keysOf(item, keys), identity) }
		// Of two items with one key, the last is the one that counts.
		var item *yaml.Node
		for _, candidate := range slices.Concat(others, patched) {
			if isSame(candidate) {
				item = candidate
			}
		}
		merged, err := f.item(i, patch).merge(item, patch)
		if err != nil {
			return nil, err
		}
		others = slices.DeleteFunc(others, isSame)
		switch at := slices.IndexFunc(patched, isSame); {
		case at >= 0 && merged == nil:
			patched = slices.Delete(patched, at, at+1)
		case at >= 0:
			patched[at] = merged
		case merged != nil:
			patched = append(patched, merged)
		}
	}
	return append(patched, others...), nil
}

// deletedBy tells the items that an item of a patch deletes by their other fields, such as a mount by its name.
func deletedBy(patch *yaml.Node) func(item *yaml.Node) bool {
	return func(item *yaml.Node) bool {
		if manifest.ChildText(patch, patchDirective) != "delete" {
			return false
		}
		for pair := range slices.Chunk(patch.Content, 2) {
			own := manifest.Child(item, pair[0].Value)
			if pair[0].Value != patchDirective && (own == nil || !isIdentical(own, pair[1])) {
				return false
			}
		}
		return true
	}
}

// keysOf returns the values of an item's keys, with Kubernetes' default for a port's protocol.
func keysOf(item *yaml.Node, keys []string) []string {
	values := make([]string, len(keys))
	for i, key := range keys {
		if values[i] = manifest.ChildText(item, key); values[i] == "" && key == "protocol" {
			values[i] = "TCP"
		}
	}
	return values
}

// resolveKeys returns the keys of the item that a patch is for. A patch that
// leaves out a second key means the item with that key's default, or else the
// only item that fits and that no other patch is for.
func resolveKeys(patch *yaml.Node, keys []string, items, patches []*yaml.Node) []string {
	own := keysOf(patch, keys)
	if len(keys) == 1 {
		return own
	}
	var fitting [][]string
	for _, item := range items {
		values := keysOf(item, keys)
		if slices.Equal(values, own) {
			return own
		}
		conflicts := slices.ContainsFunc(keys, func(key string) bool {
			given := manifest.ChildText(patch, key)
			return given != "" && given != values[slices.Index(keys, key)]
		})
		isTaken := slices.ContainsFunc(patches, func(other *yaml.Node) bool { return slices.Equal(keysOf(other, keys), values) })
		if !conflicts && !isTaken {
			fitting = append(fitting, values)
		}
	}
	if len(fitting) == 1 {
		return fitting[0]
	}
	return own
}

// setOrder sorts the items that order names, and leaves the others after them.
func (f field) setOrder(list *yaml.Node, order []*yaml.Node) {
	_, keys := f.mergeKeys()
	rank := func(item *yaml.Node) int {
		i := slices.IndexFunc(order, func(named *yaml.Node) bool {
			return named.Value == item.Value && (len(keys) == 0 || manifest.ChildText(named, keys[0]) == manifest.ChildText(item, keys[0]))
		})
		if i < 0 {
			return len(order)
		}
		return i
	}
	slices.SortStableFunc(list.Content, func(a, b *yaml.Node) int { return rank(a) - rank(b) })
}
