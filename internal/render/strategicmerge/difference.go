package strategicmerge

import (
	"reflect"
	"slices"

	yaml "go.yaml.in/yaml/v3"

	"gitops-build/internal/manifest"
)

// Differences returns the fields in which a cluster would tell got from want. Either may be nil, for an object that
// is deleted.
func (s *Schemas) Differences(want, got *yaml.Node) []manifest.Path {
	return s.root(want).differences(want, got)
}

// Unrepaired returns the first of some differences from want that an object still has after later steps.
func Unrepaired(differences []manifest.Path, want, got, final *yaml.Node) (manifest.Path, bool) {
	isSame := func(a, b *yaml.Node) bool { return a == b || a != nil && b != nil && isIdentical(a, b) }
	for _, path := range differences {
		now := nodeAt(final, path)
		// Two items may share the key that a path names them by, so the field must also have changed.
		if !isSame(now, nodeAt(want, path)) || isSame(now, nodeAt(got, path)) {
			return path, true
		}
	}
	return nil, false
}

// ScalarAt returns the scalar at a path, or "" if there is anything else.
func ScalarAt(object *yaml.Node, path manifest.Path) string {
	if node := nodeAt(object, path); node != nil {
		return node.Value
	}
	return ""
}

func (f field) differences(want, got *yaml.Node) []manifest.Path {
	switch {
	case want != nil && got != nil && isIdentical(want, got), f.isAbsent(want) && f.isAbsent(got):
		return nil
	case want == nil || got == nil || want.Kind != got.Kind:
		return []manifest.Path{f.path}
	case want.Kind == yaml.MappingNode:
		return f.refined(want).mappingDifferences(want, got)
	case want.Kind == yaml.SequenceNode:
		return f.refined(want).listDifferences(want, got)
	case f.isSameScalar(want, got):
		return nil
	}
	return []manifest.Path{f.path}
}

func (f field) isSameScalar(want, got *yaml.Node) bool {
	// A number in a string field is the patch's own mistake, which kustomize sometimes mends.
	if want.Value == got.Value && (f.isQuantity || f.isText() && want.Tag == "!!str") {
		return true
	}
	wantValue, wantErr := manifest.ScalarOf(want)
	gotValue, gotErr := manifest.ScalarOf(got)
	return wantErr == nil && gotErr == nil && reflect.DeepEqual(wantValue, gotValue)
}

// isIdentical spares the untouched parts of an object every look at the schema.
func isIdentical(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && a.Tag == b.Tag && (a.Style == b.Style || a.Kind != yaml.ScalarNode || a.Tag == "!!str") &&
		slices.EqualFunc(a.Content, b.Content, isIdentical)
}

func (f field) isAbsent(node *yaml.Node) bool {
	return node == nil || f.isDeclared && (manifest.IsNull(node) || node.Kind == yaml.MappingNode && len(node.Content) == 0 && f.isTextMap())
}

func (f field) mappingDifferences(want, got *yaml.Node) []manifest.Path {
	var paths []manifest.Path
	for pair := range slices.Chunk(want.Content, 2) {
		key := pair[0].Value
		inner := f.child(key).refined(pair[0])
		paths = append(paths, inner.differences(manifest.Child(want, key), manifest.Child(got, key))...)
	}
	for pair := range slices.Chunk(got.Content, 2) {
		if key := pair[0].Value; manifest.Child(want, key) == nil && !f.child(key).isAbsent(pair[1]) {
			paths = append(paths, f.child(key).path)
		}
	}
	return paths
}

func (f field) listDifferences(want, got *yaml.Node) []manifest.Path {
	var paths []manifest.Path
	merges, keys := f.mergeKeys()
	if !merges {
		for i := range min(len(want.Content), len(got.Content)) {
			paths = append(paths, f.item(i, want.Content[i]).differences(want.Content[i], got.Content[i])...)
		}
		if len(want.Content) != len(got.Content) {
			paths = append(paths, f.path)
		}
		return paths
	}
	// Reordered judges the order of a list that is merged.
	unmatched := f.effectiveItems(got.Content, keys)
	for i, item := range f.effectiveItems(want.Content, keys) {
		at := slices.IndexFunc(unmatched, func(other *yaml.Node) bool { return isSameItem(item, other, keys) })
		if at < 0 {
			paths = append(paths, f.item(i, item).path)
			continue
		}
		paths = append(paths, f.item(i, item).differences(item, unmatched[at])...)
		unmatched = slices.Delete(unmatched, at, at+1)
	}
	for _, item := range unmatched {
		paths = append(paths, f.item(0, item).path)
	}
	return paths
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
