package kustomization

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"
	jsonyaml "sigs.k8s.io/yaml"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
)

// parseAsRewritten reads the kustomization at a spec.path. Flux reads that one leniently, and writes it out again for
// kustomize. So a field that it does not know is dropped, and a number becomes text where text belongs.
func parseAsRewritten(name string, data []byte) (*source, error) {
	s, strictErr := parseMaybeEmpty(name, data)
	if strictErr == nil {
		return s, nil
	}
	text := manifest.UTF8(data)
	roots, err := manifest.Document{File: name, Line: 1, Text: text}.Nodes()
	var lenient types.Kustomization
	if err != nil || len(roots) == 0 || jsonyaml.Unmarshal(text, &lenient) != nil {
		return nil, strictErr
	}
	rewritten, err := jsonyaml.Marshal(lenient)
	if err != nil {
		return nil, strictErr
	}
	if s, err = parseMaybeEmpty(name, rewritten); err != nil {
		return nil, strictErr
	}
	s.root = roots[0]
	s.reportDropped(s.root, reflect.TypeFor[types.Kustomization]())
	if later := slices.DeleteFunc(roots[1:], manifest.IsNull); len(later) > 0 {
		s.findings.Add(s.at(later[0]).Findingf(finding.FieldDropped, "Flux reads only the file's first document").
			WithFix("merge the documents"))
	}
	return s, nil
}

// reportDropped reports what a node has, and a Go type loses of it.
func (s *source) reportDropped(node *yaml.Node, t reflect.Type) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case node.Kind == yaml.SequenceNode && t.Kind() == reflect.Slice:
		for _, item := range node.Content {
			s.reportDropped(item, t.Elem())
		}
	case node.Kind == yaml.MappingNode && t.Kind() == reflect.Map:
		for pair := range slices.Chunk(node.Content, 2) {
			s.reportDropped(pair[1], t.Elem())
		}
	case node.Kind == yaml.MappingNode && t.Kind() == reflect.Struct:
		s.reportDroppedFields(node, t)
	case node.Kind == yaml.ScalarNode && node.Style == 0 && t.Kind() == reflect.String && !manifest.IsNull(node):
		var text string
		if jsonyaml.Unmarshal([]byte(node.Value), &text) == nil && text != node.Value && node.Tag != "!!str" {
			s.findings.Add(s.at(node).Findingf(finding.FieldDropped, "Flux reads %s as %s", node.Value, text).
				WithFix("put it in quotes"))
		}
	}
}

func (s *source) reportDroppedFields(mapping *yaml.Node, t reflect.Type) {
	fields := kubeapi.FieldsOf(t)
	names := slices.Sorted(maps.Keys(fields))
	isSeen := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := pair[0]
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, key.Value) })
		switch {
		case i >= 0 && isSeen[names[i]]:
			s.findings.Add(s.at(key).Findingf(finding.FieldDropped, "%s is there twice, and Flux drops the first",
				key.Value).WithFix("merge the two"))
		case i >= 0:
			isSeen[names[i]] = true
			s.reportDropped(pair[1], fields[names[i]].Type)
		case key.Value != "<<":
			s.findings.Add(unknownToFlux(s.at(key), key.Value, names))
		}
	}
}

// unknownToFlux is sure of a mistake only if the field looks like a known one. Any other may be meant as a remark.
func unknownToFlux(at Position, field string, known []string) finding.Finding {
	f := at.Findingf(finding.FieldDropped, "Flux drops the unknown field %q, and kustomize itself fails on it", field).
		In(field).WithFix("remove it, or make it a comment")
	nearest, isNear := fault.Nearest(field, known)
	if isNear {
		return f.WithFix("did you mean %q?", nearest)
	}
	f.IsGuess = true
	return f
}
