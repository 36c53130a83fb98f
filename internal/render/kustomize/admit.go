package kustomize

import (
	"slices"
	"strings"
	"time"

	yaml "go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"gitops-build/internal/manifest"
)

// admit takes over a tree from a file, a chart or a plugin, and returns it as an object.
func (e *evaluator) admit(tree manifest.Tree) *object {
	e.redact(tree)
	e.keepDates(tree, false)
	e.blankNullAnnotations(tree)
	if e.AsKustomize {
		refold(tree.Root)
	}
	return newObject(tree)
}

// refold gives each folded text the value that kustomize prints. It writes the text as YAML and reads it again, which
// adds a blank line around an indented one.
func refold(node *yaml.Node) {
	for _, child := range node.Content {
		refold(child)
	}
	hasIndentedLine := strings.Contains(node.Value, "\n ") || strings.Contains(node.Value, "\n\t")
	if node.Style&yaml.FoldedStyle == 0 || !hasIndentedLine {
		return
	}
	holder := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{stringNode("text"), node}}
	var again struct{ Text string }
	// Kustomize fails on a text that does not survive that at all, which then stays as it is written.
	if text, err := kyaml.NewRNode(holder).String(); err == nil && yaml.Unmarshal([]byte(text), &again) == nil {
		node.Value = again.Text
		node.Style = yaml.LiteralStyle
	}
}

// redact keeps the data of a Secret out of error messages.
func (e *evaluator) redact(tree manifest.Tree) {
	if manifest.ChildText(tree.Root, "kind") != "Secret" {
		return
	}
	secret := manifest.Map{"kind": "Secret"}
	for _, field := range []string{"data", "stringData"} {
		if data := manifest.Child(tree.Root, field); data != nil && data.Kind == yaml.MappingNode {
			for pair := range slices.Chunk(data.Content, 2) {
				manifest.Put(secret, pair[1].Value, field, pair[0].Value)
			}
		}
	}
	e.Secrets.RedactInErrors(secret)
}

// keepDates makes a date without quotes a string, as kubectl does. Kustomize
// turns it into a time, and prints that. It does so to an object's own
// annotations only on a trip through JSON.
func (e *evaluator) keepDates(tree manifest.Tree, inAnnotations bool) {
	if !hasTag(tree.Root, "!!timestamp") {
		return
	}
	walkNodes(tree.Root, pathBuffer(), func(path manifest.Path, _, node *yaml.Node) {
		if node.Tag != "!!timestamp" || isAnnotation(path) && !inAnnotations {
			return
		}
		value, _ := manifest.ScalarOf(node) // A date that is not valid is refused with the finished object.
		date, isValid := value.(time.Time)
		if !isValid || date.Format(time.RFC3339Nano) == node.Value {
			return
		}
		e.reportMisread(tree, path, "a date without quotes, which kustomize rewrites as a time", "quote it")
		if !e.AsKustomize {
			node.Tag = kyaml.NodeTagString
		}
	})
}

// isAnnotation reports whether path is one of the object's own annotations, which kustomize prints as strings.
func isAnnotation(path manifest.Path) bool {
	return len(path) == 3 && path[:2].Shape() == "metadata.annotations"
}

func hasTag(node *yaml.Node, tag string) bool {
	if node.Tag == tag {
		return true
	}
	for _, child := range node.Content {
		if hasTag(child, tag) {
			return true
		}
	}
	return false
}

// blankNullAnnotations reads a null annotation as the API server does.
func (e *evaluator) blankNullAnnotations(tree manifest.Tree) {
	annotations := manifest.Child(tree.Root, "metadata", "annotations")
	if annotations == nil || annotations.Kind != yaml.MappingNode {
		return
	}
	for pair := range slices.Chunk(annotations.Content, 2) {
		if value := pair[1]; manifest.IsNull(value) && value.Value != "" {
			path := manifest.Path{manifest.Key("metadata"), manifest.Key("annotations"), manifest.Key(pair[0].Value)}
			e.reportMisread(tree, path, `null, which kustomize turns into the text "`+value.Value+`"`, "remove the annotation, or give it a string")
			if !e.AsKustomize {
				*value = *stringNode("")
			}
		}
	}
}
