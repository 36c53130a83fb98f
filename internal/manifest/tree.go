package manifest

import (
	"fmt"
	"slices"

	yaml "go.yaml.in/yaml/v3"
)

// Tree is an object as YAML nodes. Unlike a Draft, it keeps how each value was
// written, which steers kustomize's patches.
//
// The schemas of a CRD may be set aside, with a token in the place of each.
// Call Open before reading or changing anything beneath spec.versions.
type Tree struct {
	// Root is a mapping without aliases.
	Root *yaml.Node
	// The other fields are those of a Draft.
	Origin          string
	Line            int
	NoPrune         bool
	FilledNamespace string

	schemas map[string]*Schema
}

// Child returns the value of a key of a mapping, following keys in turn, or nil.
func Child(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		i := KeyIndex(node, key)
		if i < 0 {
			return nil
		}
		node = node.Content[i+1]
	}
	return node
}

// KeyIndex returns where a mapping's Content has a key, or -1.
func KeyIndex(mapping *yaml.Node, key string) int {
	if mapping != nil && mapping.Kind == yaml.MappingNode {
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			if mapping.Content[i].Value == key {
				return i
			}
		}
	}
	return -1
}

// ChildText returns the text of the scalar under keys, or "" if it is missing or null.
func ChildText(node *yaml.Node, keys ...string) string {
	if child := Child(node, keys...); !IsNull(child) {
		return child.Value
	}
	return ""
}

// IsNull reports whether node is missing or null.
func IsNull(node *yaml.Node) bool { return node == nil || node.Tag == "!!null" }

// ID returns the tree's current identity.
func (t Tree) ID() ID {
	return IDOf(Map{
		"apiVersion": ChildText(t.Root, "apiVersion"), "kind": ChildText(t.Root, "kind"),
		"metadata": Map{
			"name":         ChildText(t.Root, "metadata", "name"),
			"generateName": ChildText(t.Root, "metadata", "generateName"),
			"namespace":    ChildText(t.Root, "metadata", "namespace"),
		},
	})
}

// Clone returns a copy of the tree that can be edited on its own.
func (t Tree) Clone() Tree {
	t.Root = CloneNode(t.Root)
	return t
}

// CloneNode returns a deep copy of node.
func CloneNode(node *yaml.Node) *yaml.Node {
	clone := *node
	clone.Content = slices.Clone(node.Content)
	for i, child := range clone.Content {
		clone.Content[i] = CloneNode(child)
	}
	return &clone
}

// Open puts the schemas that were set aside back in their places, if one of the
// paths could reach them. The empty path is the whole object.
func (t *Tree) Open(paths ...string) {
	if len(t.schemas) > 0 && slices.ContainsFunc(paths, reachesSchema) {
		t.openUnder(t.Root)
		t.schemas = nil
	}
}

func (t *Tree) openUnder(node *yaml.Node) {
	if schema := t.schemas[node.Value]; schema != nil {
		*node = *schema.open()
		return
	}
	for _, child := range node.Content {
		t.openUnder(child)
	}
}

// Draft returns the object with the values that kustomize would print.
func (t Tree) Draft() (Draft, error) {
	fields, err := t.Fields()
	if err != nil {
		return Draft{}, err
	}
	for _, holder := range schemaHolders(fields) {
		if schema := t.schemas[GetString(holder, SchemaKey)]; schema != nil {
			holder[SchemaKey] = schema
		}
	}
	// A patch has made the object something else than a CRD.
	if len(t.schemas) > 0 && holdsToken(fields) {
		t = t.Clone()
		t.Open("")
		return t.Draft()
	}
	return Draft{Fields: fields, Origin: t.Origin, Line: t.Line, NoPrune: t.NoPrune, FilledNamespace: t.FilledNamespace}, nil
}

// Tree returns the draft as nodes. text, if not nil, is the YAML that the draft
// was read from. Its quoting is kept wherever YAML 1.2 gives it the same meaning.
func (d Draft) Tree(text []byte) Tree {
	var document yaml.Node
	var written *yaml.Node
	if len(text) > 0 && yaml.Unmarshal(text, &document) == nil && len(document.Content) == 1 {
		written = document.Content[0]
	}
	t := Tree{Root: nodeOf(d.Fields, written), Origin: d.Origin, Line: d.Line, NoPrune: d.NoPrune, FilledNamespace: d.FilledNamespace}
	t.setAside(d.Fields)
	return t
}

func (t *Tree) setAside(fields Map) {
	for _, schema := range Schemas(fields) {
		if t.schemas == nil {
			t.schemas = map[string]*Schema{}
		}
		t.schemas[schema.token] = schema
	}
}

// NodeOf returns a value of a Map as nodes.
func NodeOf(value any) *yaml.Node { return nodeOf(value, nil) }

// nodeOf takes the style of each scalar from written, which may be nil.
func nodeOf(value any, written *yaml.Node) *yaml.Node {
	isScalar := written != nil && written.Kind == yaml.ScalarNode
	switch value := value.(type) {
	case Map:
		return mappingOf(value, written)
	case []any:
		list := &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq", Content: make([]*yaml.Node, len(value))}
		for i, item := range value {
			var writtenItem *yaml.Node
			if written != nil && written.Kind == yaml.SequenceNode && i < len(written.Content) {
				writtenItem = written.Content[i]
			}
			list.Content[i] = nodeOf(item, writtenItem)
		}
		return list
	case *Schema:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value.token}
	case string:
		text := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
		if isScalar && written.Style != 0 || !isScalar && looksTyped(value) {
			text.Style = yaml.DoubleQuotedStyle
		}
		return text
	case nil:
		// Kustomize's patches drop "key:" and keep "key: null".
		if isScalar && written.Tag == "!!null" {
			return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: written.Value}
		}
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
	}
	// A replacement copies a number as it is written.
	if isScalar && written.Style == 0 && (written.Tag == "!!int" || written.Tag == "!!float") {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: written.Tag, Value: written.Value}
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}
	node.Tag = node.ShortTag()
	return node
}

func mappingOf(fields Map, written *yaml.Node) *yaml.Node {
	var children map[string]*yaml.Node
	if written != nil && written.Kind == yaml.MappingNode {
		children = make(map[string]*yaml.Node, len(fields))
		for pair := range slices.Chunk(written.Content, 2) {
			children[pair[0].Value] = pair[1]
		}
	}
	mapping := &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Content: make([]*yaml.Node, 0, 2*len(fields))}
	for _, key := range Keys(fields) {
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, nodeOf(fields[key], children[key]))
	}
	return mapping
}
