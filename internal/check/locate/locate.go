// Package locate finds the line of the user's files that gave an object one of its fields.
package locate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
)

// Sources finds the place in the user's files where a field was written.
type Sources struct {
	// Names lists the files that a target has read. Read returns one of them.
	Names []string
	Read  func(name string) ([]byte, error)

	documents memo.Map[string, []document]
	// withKey holds, for the name of a field, the documents that may set it.
	withKey memo.Map[string, candidates]
}

// document is a parsed part of a file, with the number of lines before it.
type document struct {
	root   *yaml.Node
	offset int
}

func (d document) line() int { return d.offset + d.root.Line }

// Locate returns the file and line that gave an object one of its fields: its origin, or a patch. For a
// field that is missing, it is the line of the nearest one around it. A template has no line.
func (s *Sources) Locate(object manifest.Object, steps []string) (file string, line int) {
	fields := object.Fields()
	line = object.Line
	documents := s.documentsOf(object.Origin, object.Line > 0)
	byLine := func(d document, line int) int { return d.line() - line }
	if i, exists := slices.BinarySearchFunc(documents, object.Line, byLine); exists {
		found, isExact := follow(documents[i].root, fields, steps)
		line = documents[i].offset + found
		if isExact {
			return object.Origin, line
		}
	}
	for _, c := range s.candidatesWith(steps).forObject(object.ID) {
		if found := inPatch(c.root, object.ID, fields, steps); found > 0 {
			return c.file, c.offset + found
		}
	}
	return object.Origin, line
}

// documentsOf parses a file. One that cannot be read, such as a template in an archive, has no documents.
func (s *Sources) documentsOf(name string, hasLines bool) []document {
	if !hasLines {
		return nil
	}
	documents, _ := s.documents.Do(name, func() (documents []document, _ error) {
		data, _ := s.Read(name)
		for _, text := range manifest.Split(name, data) {
			roots, _ := text.Nodes()
			for _, root := range roots {
				documents = append(documents, document{root, text.Line - 1})
			}
		}
		return documents, nil
	})
	return documents
}

// inPatch returns the line at which a document, or a patch within it, gives an object the value that it has in a field. It is 0 if none does.
func inPatch(root *yaml.Node, id manifest.ID, fields manifest.Map, steps []string) int {
	if manifest.ChildText(root, "kind") == id.Kind && strings.Contains(id.Name, manifest.ChildText(root, "metadata", "name")) {
		if line, isExact := follow(root, fields, steps); isExact {
			return line
		}
	}
	if line := inCommonMetadata(root, fields, steps); line > 0 {
		return line
	}
	for _, operation := range root.Content {
		if line := inOperation(operation, fields, steps); root.Kind == yaml.SequenceNode && line > 0 {
			return line
		}
	}
	if patches := cmp.Or(manifest.Child(root, "patches"), manifest.Child(root, "spec", "patches")); patches != nil {
		for _, entry := range patches.Content {
			if line := inInlinePatch(entry, id, fields, steps); line > 0 {
				return line
			}
		}
	}
	return 0
}

// inCommonMetadata is inPatch for the labels and annotations that a kustomization gives to every object.
func inCommonMetadata(root *yaml.Node, fields manifest.Map, steps []string) int {
	var holder any = fields
	for _, step := range steps[:len(steps)-1] {
		holder = StepInto(holder, step)
	}
	mappings := []*yaml.Node{manifest.Child(root, "commonLabels"), manifest.Child(root, "commonAnnotations")}
	for _, entry := range cmp.Or(manifest.Child(root, "labels"), &yaml.Node{}).Content {
		mappings = append(mappings, manifest.Child(entry, "pairs"))
	}
	for _, mapping := range mappings {
		if line, isExact := follow(cmp.Or(mapping, &yaml.Node{}), holder, steps[len(steps)-1:]); isExact {
			return line
		}
	}
	return 0
}

// inInlinePatch is inPatch for an entry of a kustomization's patches.
func inInlinePatch(entry *yaml.Node, id manifest.ID, fields manifest.Map, steps []string) int {
	text := manifest.Child(entry, "patch")
	if text == nil {
		return 0
	}
	roots, _ := manifest.Document{Text: []byte(text.Value)}.Nodes()
	for _, root := range roots {
		if manifest.Child(entry, "target") != nil {
			// With a target, the name in the patch does not count.
			id.Name = manifest.ChildText(root, "metadata", "name")
		}
		switch line := inPatch(root, id, fields, steps); {
		case line > 0 && text.Style == yaml.LiteralStyle:
			return text.Line + line
		case line > 0:
			return text.Line
		}
	}
	return 0
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// inOperation is inPatch for one operation of a JSON patch.
func inOperation(operation *yaml.Node, fields manifest.Map, steps []string) int {
	pointer := strings.Split(manifest.ChildText(operation, "path"), "/")[1:]
	given := manifest.Child(operation, "value")
	if given == nil || len(pointer) == 0 || len(pointer) > len(steps) {
		return 0
	}
	var value any = fields
	for i, step := range pointer {
		if step != "-" && pointerEscapes.Replace(step) != steps[i] {
			return 0
		}
		value = StepInto(value, steps[i])
	}
	if line, isExact := follow(given, value, steps[len(pointer):]); isExact {
		return line
	}
	return 0
}

// follow walks a node beside the value that came of it, and returns the last line that it
// reached. isExact is true if that is the field itself, with the value that it has now.
func follow(node *yaml.Node, value any, steps []string) (line int, isExact bool) {
	line = node.Line
	for _, step := range steps {
		value = StepInto(value, step)
		key, next := entry(node, step, value)
		if next == nil {
			return line, false
		}
		node, line = next, key.Line
	}
	switch value := value.(type) {
	case manifest.Map:
		return line, node.Kind == yaml.MappingNode && len(node.Content) == 2*len(value)
	case []any:
		return line, node.Kind == yaml.SequenceNode
	}
	return line, node.Kind == yaml.ScalarNode && (node.Value == fmt.Sprint(value) || node.Tag != "!!str" && value != nil)
}

// StepInto returns the item or the field that a step of a path leads to, or nil.
func StepInto(value any, step string) any {
	if list, isList := value.([]any); isList {
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			return list[i]
		}
	}
	fields, _ := value.(manifest.Map)
	return fields[step]
}

// entry returns a mapping's key and value, or a list's item twice. An item is known by its name if it has one, since a patch may move it.
func entry(node *yaml.Node, step string, value any) (key, next *yaml.Node) {
	item, _ := value.(manifest.Map)
	name := manifest.GetString(item, "name")
	index, _ := strconv.Atoi(step)
	for i, candidate := range node.Content {
		switch {
		case node.Kind == yaml.MappingNode && i%2 == 0 && candidate.Value == step:
			return candidate, node.Content[i+1]
		case node.Kind == yaml.SequenceNode && manifest.ChildText(candidate, "name") == name && (i == index || name != "" && next == nil):
			key, next = candidate, candidate
		}
	}
	return key, next
}
