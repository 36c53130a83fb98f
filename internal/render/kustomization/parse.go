package kustomization

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

// Find returns the path of dir's kustomization file, or "" if it has none.
func Find(files *workspace.Reader, dir string) (string, error) {
	found := ""
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		kind, _, err := files.Stat(filepath.Join(dir, name))
		switch {
		case err != nil:
			return "", err
		case kind == workspace.Missing || kind == workspace.Dir:
		case found != "":
			return "", fault.Errorf("%s has both %s and %s", files.Name(dir), filepath.Base(found), name).At(files.Name(found), 0).WithFix("keep one of them")
		default:
			found = filepath.Join(dir, name)
		}
	}
	return found, nil
}

// source is a parsed kustomization file.
type source struct {
	types.Kustomization
	name string
	// root gives line numbers.
	root *yaml.Node
	// fallback, if it has a file, is the position of whatever is not written in this one.
	fallback Position
	findings finding.List
}

// parse reads a kustomization file, and moves its deprecated fields to the current ones.
func parse(name string, data []byte) (*source, error) {
	s, err := parseMaybeEmpty(name, data)
	if err == nil && s.CheckEmpty() != nil {
		return nil, s.at(nil).Errorf("it is empty").WithFix("list its resources")
	}
	return s, err
}

func parseMaybeEmpty(name string, data []byte) (*source, error) {
	s := &source{name: name}
	document := manifest.Document{File: name, Line: 1, Text: manifest.UTF8(data)}
	roots, err := document.Nodes()
	if err != nil {
		return nil, err
	}
	switch roots = slices.DeleteFunc(roots, manifest.IsNull); len(roots) {
	case 0:
		return s, nil
	case 1:
		s.root = roots[0]
	default:
		return nil, s.at(nil).Errorf("it has more than one YAML document, and kustomize would read only the first").WithFix("merge them")
	}
	if _, err := (manifest.Tree{Root: s.root, Origin: name, Line: s.root.Line}).Fields(); err != nil {
		return nil, err
	}
	if err := s.Unmarshal(document.Text); err != nil {
		return nil, s.explainField(err)
	}
	// Kustomize forgets the namespace when it converts the old field for charts.
	first, oldCharts := len(s.HelmCharts), s.HelmChartInflationGenerator
	s.FixKustomization()
	for i, chart := range oldCharts {
		s.HelmCharts[first+i].Namespace = chart.ReleaseNamespace
	}
	if problems := s.EnforceFields(); len(problems) > 0 {
		return nil, s.at(nil).Errorf("%s", strings.Join(problems, "; ")).WithFix("correct its apiVersion and kind")
	}
	return s, nil
}

var (
	unknownField = regexp.MustCompile(`unknown field "(.*)"`)
	wrongType    = regexp.MustCompile(`cannot unmarshal (\w+).* into Go struct field \w+\.(\S+) of type (\S+)`)
)

func (s *source) explainField(err error) error {
	const fix = "correct it as kustomize's reference describes"
	if match := unknownField.FindStringSubmatch(err.Error()); match != nil {
		return s.at(findKey(s.root, match[1])).Errorf("unknown field %q", match[1]).WithFix(fix)
	}
	if match := wrongType.FindStringSubmatch(err.Error()); match != nil {
		field := match[2][strings.LastIndex(match[2], ".")+1:]
		return s.at(findKey(s.root, field)).Errorf("%s cannot hold this %s", field, match[1]).
			WithFix("%s; a number or boolean that is meant as text needs quotes", fix)
	}
	return s.at(nil).Errorf("it is not a kustomization").WithFix(fix)
}

// findKey returns a key of this name at any depth, or nil. A mapping's own keys come first.
func findKey(node *yaml.Node, name string) *yaml.Node {
	if i := manifest.KeyIndex(node, name); i >= 0 {
		return node.Content[i]
	}
	for _, child := range node.Content {
		if key := findKey(child, name); key != nil {
			return key
		}
	}
	return nil
}

// deprecations returns a note for each deprecated field that the file uses.
func (s *source) deprecations() finding.List {
	var findings finding.List
	for _, field := range []string{"bases", "commonLabels", "imageTags", "patchesJson6902", "patchesStrategicMerge", "vars"} {
		if !manifest.IsNull(manifest.Child(s.root, field)) {
			findings.Add(finding.New(finding.DeprecatedField, "%s uses %s, which kustomize has deprecated",
				s.name, field).
				At(s.name, s.field(field).Line).WithFix("run kustomize edit fix"))
		}
	}
	return findings
}

// at returns the position of a node, or for nil that of the file.
func (s *source) at(node *yaml.Node) Position {
	if node == nil {
		return cmp.Or(s.fallback, Position{File: s.name})
	}
	return Position{File: s.name, Line: node.Line}
}

// field returns the position of a top-level field.
func (s *source) field(name string) Position {
	if i := manifest.KeyIndex(s.root, name); i >= 0 {
		return s.at(s.root.Content[i])
	}
	return s.at(nil)
}

// item returns the node of an item of a top-level list, or nil. The items of
// several fields count on from one to the next.
func (s *source) item(index int, fields ...string) *yaml.Node {
	for _, field := range fields {
		if list := manifest.Child(s.root, field); list != nil {
			if index < len(list.Content) {
				return list.Content[index]
			}
			index -= len(list.Content)
		}
	}
	return nil
}

// inline returns the documents of YAML that is written in a string of the file.
// Only a literal block keeps its lines.
func inline(file, text string, node *yaml.Node) []manifest.Document {
	documents := manifest.Split(file, []byte(text))
	for i := range documents {
		if node != nil && node.Style == yaml.LiteralStyle {
			documents[i].Line += node.Line
		} else {
			documents[i].Line = 0
		}
	}
	return documents
}

// isInline reports whether an entry is YAML itself, and not a path.
func isInline(entry string) bool {
	return strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{") || strings.Contains(entry, ": ")
}
