package manifest

import (
	"bytes"
	"strings"

	yaml3 "go.yaml.in/yaml/v3"
)

// Parse reads the objects in a YAML or JSON stream.
func Parse(file string, data []byte) ([]Draft, error) {
	var drafts []Draft
	for _, doc := range Split(file, data) {
		more, err := doc.Drafts()
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, more...)
	}
	return drafts, nil
}

// ParseEdited is Parse for a printed object whose text has been edited since. It is faster for such text.
func ParseEdited(text string) ([]Draft, error) {
	doc := Document{Text: []byte(text), Line: 1}
	if fields, ok := readBlocks(text); ok && !doc.repeatsKind() {
		return doc.appendDrafts(nil, []any{fields})
	}
	return Parse("", doc.Text)
}

// Drafts reads the objects in a document. Lists are unwrapped.
func (d Document) Drafts() ([]Draft, error) {
	values, err := d.Decode()
	if err != nil {
		return nil, err
	}
	if err := d.CheckSeparators(); err != nil {
		return nil, err
	}
	d.Line = d.contentLine()
	return d.appendDrafts(nil, values)
}

// CheckSeparators fails if d holds two objects with no "---" between them.
// Rendered text may repeat other keys, but not kind.
func (d Document) CheckSeparators() error {
	if d.repeatsKind() {
		return d.CheckDuplicateKeys()
	}
	return nil
}

// repeatsKind reports whether two of the outermost lines start with the key kind.
func (d Document) repeatsKind() bool {
	outermost, kinds := -1, 0
	for line := range bytes.Lines(d.Text) {
		text := bytes.TrimLeft(line, " ")
		indent := len(line) - len(text)
		if outermost < 0 && isContent(line) {
			outermost = indent
		}
		if indent != outermost {
			continue
		}
		if key, _, ok := bytes.Cut(text, []byte(":")); ok && string(bytes.Trim(key, "\"' \t")) == "kind" {
			kinds++
		}
	}
	return kinds > 1
}

func (d Document) appendDrafts(drafts []Draft, values []any) ([]Draft, error) {
	for _, value := range values {
		fields, isMap := value.(Map)
		items, isList := value.([]any)
		if isMap {
			items, isList = listItems(fields)
		}
		var err error
		switch {
		case isList:
			drafts, err = d.appendDrafts(drafts, items)
		case value == nil, isMap && len(fields) == 0:
		case isMap:
			err = d.checkObject(fields)
			drafts = append(drafts, Draft{Fields: fields, Origin: d.File, Line: d.Line})
		default:
			err = d.errorf(notAnObject, "a document is plain text, not a Kubernetes object")
		}
		if err != nil {
			return nil, err
		}
	}
	return drafts, nil
}

// listItems unwraps List, and a typed list such as PodList. A custom kind
// that only happens to end in List has no items, or has a name.
func listItems(fields Map) ([]any, bool) {
	kind := GetString(fields, "kind")
	value, hasItems := fields["items"]
	items, isList := value.([]any)
	if kind == "List" {
		return items, isList || value == nil
	}
	if !strings.HasSuffix(kind, "List") || !hasItems || !isList && value != nil {
		return nil, false
	}
	if GetString(fields, "metadata", "name") == "" {
		return items, true
	}
	for _, item := range items {
		if item, _ := item.(Map); GetString(item, "kind") == "" {
			return nil, false
		}
	}
	return items, len(items) > 0
}

const notAnObject = "give each object an apiVersion, a kind and a metadata.name, and keep other YAML elsewhere"

func (d Document) checkObject(fields Map) error {
	id := IDOf(fields)
	switch {
	case id.Kind == "":
		return d.errorf(notAnObject, "a document has no kind, so it is not a Kubernetes object")
	case GetString(fields, "apiVersion") == "":
		return d.errorf(notAnObject, "a %s has no apiVersion", id.Kind)
	}
	for _, key := range []string{"name", "namespace"} {
		switch Get(fields, "metadata", key).(type) {
		case nil, string:
		default:
			return d.errorf("put it in quotes", "the metadata.%s of a %s is not a string", key, id.Kind)
		}
	}
	if id.Name == "" {
		return d.errorf(notAnObject, "a %s has no metadata.name", id.Kind)
	}
	return nil
}

// CheckDuplicateKeys fails if a mapping has a key twice. In a file written by
// hand that is most often a missing "---", which would lose a whole object.
func (d Document) CheckDuplicateKeys() error {
	var root yaml3.Node
	if yaml3.NewDecoder(bytes.NewReader(d.Text)).Decode(&root) != nil {
		return nil //nolint:nilerr // Decode is the judge of syntax.
	}
	key := duplicateKey(&root)
	if key == nil {
		return nil
	}
	d.Line += key.Line - 1
	return d.errRepeatedKey(key.Value)
}

func duplicateKey(node *yaml3.Node) *yaml3.Node {
	if node.Kind == yaml3.MappingNode {
		seen := make(map[string]bool, len(node.Content)/2)
		for i := 0; i < len(node.Content); i += 2 {
			key := node.Content[i]
			if seen[key.Value] && key.Tag != "!!merge" {
				return key
			}
			seen[key.Value] = true
		}
	}
	for _, child := range node.Content {
		if key := duplicateKey(child); key != nil {
			return key
		}
	}
	return nil
}
