package kustomize

import (
	"bytes"
	"fmt"
	"strconv"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
)

const (
	// internalPrefix starts the annotations that kustomize carries through patches.
	internalPrefix = "internal.config.kubernetes.io/"
	// marker ties an object to its entry in sources.marked.
	marker = internalPrefix + "gitops-build-source"
)

// presentRelease returns a chart's output as a file for kustomize.
func (r *run) presentRelease(documents []helm.Document, namespace string, enclosing *file) ([]byte, error) {
	drafts := helm.Drafts(documents)
	if !r.env.Raw {
		helm.NameHooks(drafts)
	}
	scopes, count := manifest.ScopesOf(drafts), map[manifest.ID]int{}
	for _, draft := range drafts {
		count[draft.ID()]++
	}
	var out bytes.Buffer
	for _, document := range documents {
		// The template's own text keeps the quoting, which steers kustomize's patches.
		var text []byte
		if len(document.Drafts) == 1 {
			if text = document.Short.Text; r.keepSchemas {
				text = document.Whole.Text
			}
		}
		for _, draft := range drafts[:len(document.Drafts)] {
			s := source{Draft: draft, enclosing: enclosing}
			id := draft.ID()
			isCopy, isEqual := false, false
			if !r.env.Raw && id.IsCRD() {
				isCopy, isEqual = r.sources.seenCRD(draft)
			}
			switch {
			case isEqual && r.mergeCRDs:
				continue
			case isCopy:
				// Kustomize refuses a second copy, and a patch may yet delete the first.
				rememberID(draft, resid.TotallyNotANamespace)
				r.setApart(&s)
			case !r.env.Raw && count[id] > 1 && len(helm.HookOf(draft)) > 0:
				// Helm lets a hook share a name, and this one may yet be dropped.
				r.setApart(&s)
			}
			if draft.Annotate(konfig.HelmGeneratedAnnotation, "true"); r.fillNamespaces && id.Namespace == "" && namespace != "" && scopes.Namespaced(id) {
				if !r.forgetIDs {
					rememberID(draft, resid.DefaultNamespace)
				}
				manifest.Put(draft.Fields, namespace, "metadata", "namespace")
				s.FilledNamespace = namespace
			}
			if err := r.present(&out, s, text); err != nil {
				return nil, err
			}
		}
		drafts = drafts[len(document.Drafts):]
	}
	return out.Bytes(), nil
}

// setApart gives an object a name of its own, for as long as kustomize has it.
func (r *run) setApart(s *source) {
	s.nameSuffix = fmt.Sprintf(".copy-%d", len(r.sources.marked))
	manifest.Put(s.Fields, s.ID().Name+s.nameSuffix, "metadata", "name")
}

// rememberID does what kustomize does before it renames an object, so that
// patches still find it under its first identity.
func rememberID(draft manifest.Draft, namespace string) {
	id := draft.ID()
	draft.Annotate(internalPrefix+"previousKinds", id.Kind)
	draft.Annotate(internalPrefix+"previousNames", id.Name)
	draft.Annotate(internalPrefix+"previousNamespaces", namespace)
}

// present writes one object for kustomize, and takes over its fields. text, if
// not nil, is the YAML that they were read from.
func (r *run) present(out *bytes.Buffer, s source, text []byte) error {
	fields := s.Fields
	if r.keepSchemas && len(manifest.Schemas(fields)) > 0 {
		fields = s.Object().Fields()
	}
	r.shelve(fields)
	r.sources.notePlain(s.ID(), s.Origin, s.Line)
	if manifest.GetString(fields, "metadata", "name") == "" {
		s.nameless = true
		manifest.Put(fields, fmt.Sprint(s.ID().Name, len(r.sources.marked)), "metadata", "name")
	}
	manifest.Put(fields, strconv.Itoa(len(r.sources.marked)), "metadata", "annotations", marker)
	s.Fields = nil
	r.sources.marked = append(r.sources.marked, s)

	var root yaml.Node
	var node *yaml.Node
	if yaml.Unmarshal(text, &root) == nil && len(root.Content) == 1 {
		node = root.Content[0]
	}
	out.WriteString("---\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(conform(node, fields)); err != nil {
		return fmt.Errorf("%s: %w", s.Origin, err)
	}
	return encoder.Close()
}

// shelve keeps the schemas that fields holds, until kustomize is done.
func (r *run) shelve(fields manifest.Map) {
	for _, schema := range manifest.Schemas(fields) {
		r.schemas[schema.Token()] = schema
	}
}

// conform returns a node that means value to kustomize, which reads YAML 1.2.
// It keeps the style of node, which may be nil, wherever that means the same.
func conform(node *yaml.Node, value any) *yaml.Node {
	if node == nil {
		node = &yaml.Node{}
	}
	switch value := value.(type) {
	case manifest.Map:
		return conformMapping(node, value)
	case []any:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for i, item := range value {
			var old *yaml.Node
			if node.Kind == yaml.SequenceNode && i < len(node.Content) {
				old = node.Content[i]
			}
			list.Content = append(list.Content, conform(old, item))
		}
		return list
	case *manifest.Schema:
		return conform(nil, value.Token())
	case string:
		text := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
		// Block scalars do not always survive the trips that kustomize gives them.
		if node.Kind == yaml.ScalarNode && node.Style != 0 || value == "<<" || bytes.ContainsAny([]byte(value), "\n\r\t\u0085\u2028\u2029") {
			text.Style = yaml.DoubleQuotedStyle
		}
		return text
	case nil:
		// A patch drops "key:" and keeps "key: null".
		if node.Kind == yaml.ScalarNode && node.Value == "" {
			return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
		}
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
	}
	// A replacement copies a number as it is written.
	if node.Kind == yaml.ScalarNode && node.Style == 0 && (node.Tag == "!!int" || node.Tag == "!!float") {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: node.Tag, Value: node.Value}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}
}

func conformMapping(node *yaml.Node, fields manifest.Map) *yaml.Node {
	old := map[string]*yaml.Node{}
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		old[node.Content[i].Value] = node.Content[i+1]
	}
	mapping := &yaml.Node{Kind: yaml.MappingNode, Content: make([]*yaml.Node, 0, 2*len(fields))}
	for _, key := range manifest.Keys(fields) {
		mapping.Content = append(mapping.Content, conform(nil, key), conform(old[key], fields[key]))
	}
	return mapping
}
