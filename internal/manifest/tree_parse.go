package manifest

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

// ParseTrees reads the objects in the documents of one file as kustomize does:
// as YAML 1.2, with aliases expanded and lists unwrapped.
func ParseTrees(docs []Document) ([]Tree, error) {
	parsed, err := parseEach(docs, Document.trees)
	if err != nil {
		return nil, err
	}
	var trees []Tree
	queue := slices.Concat(parsed...)
	for i := 0; i < len(queue); i++ {
		t := queue[i]
		items, isList := t.listItems()
		switch {
		case isList:
			// Kustomize passes items through JSON, unless the file is one plain List.
			if kind := ChildText(t.Root, "kind"); len(docs) > 1 || i > 0 || kind != "List" && kind != "ResourceList" {
				quoteStrings(t.Root)
			}
			queue = append(queue, items...)
		case IsNull(t.Root) || t.Root.Kind != yaml.ScalarNode && len(t.Root.Content) == 0:
		default:
			if err := t.checkObject(); err != nil {
				return nil, err
			}
			trees = append(trees, t)
		}
	}
	return trees, nil
}

// trees parses d, and sets a CRD's schemas aside if that can be done with certainty.
func (d Document) trees() ([]Tree, error) {
	if short, blocks := d.CutSchemas(); len(blocks) > 0 {
		if trees, err := short.wholeTrees(); err == nil && len(trees) == 1 {
			if fields, err := trees[0].Fields(); err == nil && attachSchemas(fields, blocks, readSchemaNodes) {
				trees[0].setAside(fields)
				return trees, nil
			}
		}
	}
	return d.wholeTrees()
}

func (d Document) wholeTrees() ([]Tree, error) {
	if err := d.CheckSeparators(); err != nil {
		return nil, err
	}
	roots, err := d.Nodes()
	trees := make([]Tree, len(roots))
	for i, root := range roots {
		trees[i] = Tree{Root: root, Origin: d.File}
		if d.Line > 0 {
			trees[i].Line = d.Line + root.Line - 1
		}
	}
	return trees, err
}

// Nodes parses d as YAML 1.2, and expands its aliases. It reads to the end, so
// that nothing after the first value is lost unseen.
func (d Document) Nodes() ([]*yaml.Node, error) {
	if err := d.CheckNoBreakSpaces(); err != nil {
		return nil, err
	}
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(d.Text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			return nil, d.SyntaxError(err)
		}
		if isDeeperThan(&document, MaxDepth+1) {
			return nil, d.errTooDeep()
		}
		root, err := d.expandAliases(document.Content[0])
		if err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
}

// expandAliases spares a document without aliases the library's pass, which
// copies every mapping once for each level above it.
func (d Document) expandAliases(root *yaml.Node) (*yaml.Node, error) {
	if !anyNode(root, func(node *yaml.Node) bool { return node.Anchor != "" || node.Tag == "!!merge" }) {
		return root, nil
	}
	// Decode enforces the limits on aliases, and refuses one that holds itself.
	if _, err := d.Decode(); err != nil {
		return nil, err
	}
	expanded := kyaml.NewRNode(root)
	if err := expanded.DeAnchor(); err != nil {
		return nil, d.errorf("give each mapping at most one << key, which names mappings", "invalid YAML: a merge key cannot be followed")
	}
	return expanded.YNode(), nil
}

func isDeeperThan(node *yaml.Node, levels int) bool {
	return levels < 0 || slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return isDeeperThan(child, levels-1) })
}

func anyNode(node *yaml.Node, matches func(*yaml.Node) bool) bool {
	return matches(node) || slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return anyNode(child, matches) })
}

func readSchemaNodes(token string, block []byte) (*Schema, error) {
	roots, err := Document{Text: block}.Nodes()
	if err != nil {
		return nil, err
	}
	// What a date without quotes means is for the kustomization's evaluator to say.
	if len(roots) != 1 || roots[0].Kind != yaml.MappingNode || anyNode(roots[0], func(node *yaml.Node) bool { return node.Tag == "!!timestamp" }) {
		return nil, errors.New("the schema cannot be set aside")
	}
	fields, err := Tree{Root: roots[0]}.Fields()
	if err != nil {
		return nil, err
	}
	return newSchema(token, fields), nil
}

// listItems unwraps List, and a typed list such as PodList.
func (t Tree) listItems() ([]Tree, bool) {
	list := Child(t.Root, "items")
	if !strings.HasSuffix(ChildText(t.Root, "kind"), "List") || list == nil || list.Kind != yaml.SequenceNode && !IsNull(list) {
		return nil, false
	}
	items := make([]Tree, len(list.Content))
	for i, item := range list.Content {
		items[i] = Tree{Root: item, Origin: t.Origin}
		if t.Line > 0 {
			items[i].Line = t.Line + item.Line - t.Root.Line
		}
	}
	return items, true
}

func quoteStrings(node *yaml.Node) {
	if node.Tag == "!!str" {
		node.Style = yaml.DoubleQuotedStyle
	}
	if node.Tag == "!!null" {
		node.Value = "null"
	}
	for _, child := range node.Content {
		quoteStrings(child)
	}
}

func (t Tree) checkObject() error {
	d, id := Document{File: t.Origin, Line: t.Line}, t.ID()
	switch {
	case t.Root.Kind == yaml.ScalarNode:
		return d.errorf(notAnObject, "a document is plain text, not a Kubernetes object")
	case id.Kind == "":
		return d.errorf(notAnObject, "a document has no kind, so it is not a Kubernetes object")
	case strings.HasSuffix(id.Kind, "List") && Child(t.Root, "items") != nil:
		return d.errorf("write them as a list", "the items of a %s are not a list", id.Kind)
	case id.Name == "" && !strings.HasSuffix(id.Kind, "List"):
		return d.errorf(notAnObject, "a %s has no metadata.name", id.Kind)
	}
	return nil
}
