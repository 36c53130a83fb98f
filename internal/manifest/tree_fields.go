package manifest

import (
	"fmt"
	"slices"

	yaml "go.yaml.in/yaml/v3"
)

// Fields returns the tree's values. A schema that is set aside stays a token.
func (t Tree) Fields() (Map, error) {
	c := converter{tree: t, normalizer: normalizer{doc: Document{File: t.Origin, Line: t.Line}}}
	fields := c.mapping(t.Root, 0)
	if c.err != nil {
		return nil, c.err
	}
	return fields, nil
}

// converter gives nodes the values that they have after kustomize has printed
// and parsed them again, without making that trip.
type converter struct {
	normalizer
	tree Tree
}

func (c *converter) node(node *yaml.Node, depth int) any {
	switch {
	case c.err != nil:
		return nil
	case depth > MaxDepth:
		c.err = c.doc.errTooDeep()
		return nil
	case node.Kind == yaml.MappingNode:
		return c.mapping(node, depth)
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = c.node(item, depth+1)
		}
		return items
	}
	value, err := ScalarOf(node)
	if err != nil {
		c.err = c.doc.errorf("give the field a value of the type that it will get, or quote it", "%s has a value that does not fit its YAML type, %s", c.tree.ID(), node.Tag)
	}
	return c.value(value, depth)
}

func (c *converter) mapping(node *yaml.Node, depth int) Map {
	fields := make(Map, len(node.Content)/2)
	for i := 0; i+1 < len(node.Content) && c.err == nil; i += 2 {
		key := node.Content[i]
		fields[c.keyText(key, depth)] = c.node(node.Content[i+1], depth+1)
		if len(fields) <= i/2 && c.err == nil {
			at := c.doc
			if c.tree.Line > 0 && key.Line > 0 {
				at.Line += key.Line - c.tree.Root.Line
			}
			c.err = at.errRepeatedKey(key.Value)
		}
	}
	return fields
}

func (c *converter) keyText(key *yaml.Node, depth int) string {
	switch {
	case key.Kind != yaml.ScalarNode:
		c.err = c.doc.errorf("correct the YAML there", "invalid YAML: %s", mappingAsKey)
		return ""
	case key.Tag == "!!str", key.Tag == "", key.Tag == "!!timestamp":
		return c.text(key.Value)
	}
	return c.key(c.node(key, depth))
}

const quotedStyles = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle | yaml.LiteralStyle | yaml.FoldedStyle

// ScalarOf returns a scalar's value as YAML 1.2 defines it. Kustomize's filters
// may leave a number or a boolean in a node that has quotes, which make it a string.
func ScalarOf(node *yaml.Node) (any, error) {
	if node.Tag == "!!str" {
		return node.Value, nil
	}
	if node.Style&quotedStyles != 0 && node.Style&yaml.TaggedStyle == 0 {
		unquoted := yaml.Node{Kind: yaml.ScalarNode, Value: node.Value}
		if slices.Contains([]string{"", unquoted.ShortTag()}, node.Tag) {
			return node.Value, nil
		}
	}
	var value any
	if node.Decode(&value) != nil {
		// The library's error quotes the value.
		return nil, fmt.Errorf("a value is not a %s", node.Tag)
	}
	return value, nil
}
