package strategicmerge

import (
	"fmt"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// The directives that a patch may hold among its keys.
const (
	patchDirective  = "$patch"
	retainKeys      = "$retainKeys"
	deleteScalars   = "$deleteFromPrimitiveList/"
	setElementOrder = "$setElementOrder/"
)

// errorf returns the error for a patch that has no right result.
func (f field) errorf(advice, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if len(f.path) > 0 {
		message = f.path.String() + ": " + message
	}
	return fault.Errorf("%s", message).WithFix("%s", advice)
}

// Merge returns the patched object, or nil if the patch deletes it. It changes
// neither argument, and the result shares nodes with both.
func (s *Schemas) Merge(object, patch *yaml.Node) (*yaml.Node, error) {
	return s.root(object).merge(object, patch)
}

// merge takes nil for a value that is not there, and returns nil for one that is deleted.
func (f field) merge(value, patch *yaml.Node) (*yaml.Node, error) {
	if manifest.IsNull(patch) {
		return nil, nil
	}
	if manifest.IsNull(value) || value.Kind != patch.Kind {
		value = nil
	}
	switch f = f.refined(value, patch); {
	case patch.Kind == yaml.MappingNode:
		return f.mergeMapping(value, patch)
	case patch.Kind == yaml.SequenceNode:
		return f.mergeList(value, patch)
	case f.isText() && patch.Tag != "!!str":
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: patch.Value, Style: yaml.DoubleQuotedStyle}, nil
	}
	return patch, nil
}

func (f field) directiveOf(patch *yaml.Node) (string, error) {
	directive := manifest.ChildText(patch, patchDirective)
	if !slices.Contains([]string{"", "merge", "replace", "delete"}, directive) {
		return "", f.errorf("use delete, replace or merge", "%s cannot be %q", patchDirective, directive)
	}
	return directive, nil
}

// editable returns a copy of a mapping or list whose own content can be changed.
// For nil it returns an empty one like patch.
func editable(value, patch *yaml.Node) *yaml.Node {
	if value == nil {
		return &yaml.Node{Kind: patch.Kind, Tag: patch.Tag}
	}
	clone := *value
	clone.Content = slices.Clone(value.Content)
	return &clone
}

func (f field) mergeMapping(value, patch *yaml.Node) (*yaml.Node, error) {
	directive, err := f.directiveOf(patch)
	if err != nil || directive == "delete" {
		return nil, err
	}
	if directive == "replace" {
		value = nil
	}
	merged := editable(value, patch)
	for pair := range slices.Chunk(patch.Content, 2) {
		key := pair[0]
		if isDirective(key.Value) {
			continue
		}
		child, err := f.child(key.Value).refined(keyNode(merged, key.Value), key).merge(manifest.Child(merged, key.Value), pair[1])
		if err != nil {
			return nil, err
		}
		setChild(merged, key, child)
	}
	f.followDirectives(merged, patch)
	return merged, nil
}

func keyNode(mapping *yaml.Node, key string) *yaml.Node {
	if i := manifest.KeyIndex(mapping, key); i >= 0 {
		return mapping.Content[i]
	}
	return nil
}

// setChild sets a key of a mapping, or for nil removes it.
func setChild(mapping, key, child *yaml.Node) {
	switch i := manifest.KeyIndex(mapping, key.Value); {
	case i >= 0 && child == nil:
		mapping.Content = slices.Delete(mapping.Content, i, i+2)
	case i >= 0:
		mapping.Content[i+1] = child
	case child != nil:
		mapping.Content = append(mapping.Content, key, child)
	}
}

func isDirective(key string) bool {
	return key == patchDirective || key == retainKeys || strings.HasPrefix(key, deleteScalars) || strings.HasPrefix(key, setElementOrder)
}

// followDirectives follows the directives that kubectl writes, and kustomize does not know.
func (f field) followDirectives(merged, patch *yaml.Node) {
	for pair := range slices.Chunk(patch.Content, 2) {
		directive, arguments := pair[0].Value, pair[1].Content
		if !isDirective(directive) {
			continue
		}
		isNamed := func(node *yaml.Node) bool {
			return slices.ContainsFunc(arguments, func(argument *yaml.Node) bool { return argument.Value == node.Value })
		}
		if directive == retainKeys {
			for kept := range slices.Chunk(slices.Clone(merged.Content), 2) {
				if !isNamed(kept[0]) {
					setChild(merged, kept[0], nil)
				}
			}
		}
		_, name, namesList := strings.Cut(directive, "/")
		list := manifest.Child(merged, name)
		if !namesList || list == nil || list.Kind != yaml.SequenceNode {
			continue
		}
		list = editable(list, nil)
		if strings.HasPrefix(directive, deleteScalars) {
			list.Content = slices.DeleteFunc(list.Content, isNamed)
		} else {
			f.child(name).setOrder(list, arguments)
		}
		setChild(merged, keyNode(merged, name), list)
	}
}
