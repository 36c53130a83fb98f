package strategicmerge

import (
	"reflect"
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"gitops-build/internal/manifest"
)

// Difference returns the first field in which a cluster would tell got from
// want. Either may be nil, for an object that is deleted.
func (s *Schemas) Difference(want, got *yaml.Node) (path manifest.Path, differs bool) {
	return s.root(want).difference(want, got)
}

func (f field) difference(want, got *yaml.Node) (manifest.Path, bool) {
	switch {
	case want != nil && got != nil && isIdentical(want, got), f.isAbsent(want) && f.isAbsent(got):
		return nil, false
	case want == nil || got == nil:
		return f.path, true
	case want.Kind == yaml.MappingNode && got.Kind == yaml.MappingNode:
		return f.refined(want).mappingDifference(want, got)
	case want.Kind == yaml.SequenceNode && got.Kind == yaml.SequenceNode:
		return f.refined(want).listDifference(want, got)
	case want.Kind != got.Kind:
		return f.path, true
	}
	// A number in a string field is the patch's own mistake, which kustomize sometimes mends.
	if want.Value == got.Value && (f.isQuantity || f.isText() && want.Tag == "!!str") {
		return nil, false
	}
	wantValue, wantErr := manifest.ScalarOf(want)
	gotValue, gotErr := manifest.ScalarOf(got)
	return f.path, wantErr != nil || gotErr != nil || !reflect.DeepEqual(wantValue, gotValue)
}

// isIdentical spares the untouched parts of an object every look at the schema.
func isIdentical(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && a.Tag == b.Tag && (a.Style == b.Style || a.Kind != yaml.ScalarNode || a.Tag == "!!str") &&
		slices.EqualFunc(a.Content, b.Content, isIdentical)
}

func (f field) isAbsent(node *yaml.Node) bool {
	return node == nil || f.isDeclared && (manifest.IsNull(node) || node.Kind == yaml.MappingNode && len(node.Content) == 0 && f.isTextMap())
}

func (f field) mappingDifference(want, got *yaml.Node) (manifest.Path, bool) {
	for pair := range slices.Chunk(want.Content, 2) {
		key := pair[0].Value
		if path, differs := f.child(key).refined(pair[0]).difference(manifest.Child(want, key), manifest.Child(got, key)); differs {
			return path, true
		}
	}
	for pair := range slices.Chunk(got.Content, 2) {
		if key := pair[0].Value; manifest.Child(want, key) == nil && !f.child(key).isAbsent(pair[1]) {
			return f.child(key).path, true
		}
	}
	return nil, false
}

func (f field) listDifference(want, got *yaml.Node) (manifest.Path, bool) {
	merges, keys := f.mergeKeys()
	if !merges {
		for i := range min(len(want.Content), len(got.Content)) {
			if path, differs := f.item(i, want.Content[i]).difference(want.Content[i], got.Content[i]); differs {
				return path, true
			}
		}
		return f.path, len(want.Content) != len(got.Content)
	}
	// Reordered judges the order of a list that is merged.
	unmatched := f.effectiveItems(got.Content, keys)
	for i, item := range f.effectiveItems(want.Content, keys) {
		at := slices.IndexFunc(unmatched, func(other *yaml.Node) bool { return isSameItem(item, other, keys) })
		if at < 0 {
			return f.item(i, item).path, true
		}
		if path, differs := f.item(i, item).difference(item, unmatched[at]); differs {
			return path, true
		}
		unmatched = slices.Delete(unmatched, at, at+1)
	}
	if len(unmatched) > 0 {
		return f.item(0, unmatched[0]).path, true
	}
	return nil, false
}

func isSameItem(a, b *yaml.Node, keys []string) bool {
	return a.Value == b.Value && slices.Equal(keysOf(a, keys), keysOf(b, keys))
}

// effectiveItems leaves out the items that kustomize may drop at no loss, and on
// which Flux would fail: empty ones, exact repeats, and variables that are set again.
func (f field) effectiveItems(items []*yaml.Node, keys []string) []*yaml.Node {
	var effective []*yaml.Node
	for i, item := range items {
		isRepeated := slices.ContainsFunc(items[i+1:], func(later *yaml.Node) bool {
			return isIdentical(item, later) || f.path.Last() == "env" && isSameItem(item, later, keys)
		})
		if !isRepeated && !manifest.IsNull(item) && (item.Kind != yaml.MappingNode || len(item.Content) > 0) {
			effective = append(effective, item)
		}
	}
	return effective
}
