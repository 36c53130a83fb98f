package locate

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"gitops-build/internal/manifest"
)

// candidate is a document that may set a field. order is its place among all of them.
type candidate struct {
	document
	file  string
	order int
}

// candidates holds the documents that may set one field, so that an object is not tried with each of them.
type candidates struct {
	// named holds those that can only be the patch of an object, by its kind and a part of its name.
	named map[manifest.ID][]candidate
	// lengths holds the lengths of those names.
	lengths map[int]bool
	others  []candidate
}

// candidatesWith returns the documents, other than templates, that may have a patch for a field.
func (s *Sources) candidatesWith(steps []string) candidates {
	key := steps[len(steps)-1]
	if _, err := strconv.Atoi(key); err == nil && len(steps) > 1 {
		key = steps[len(steps)-2]
	}
	found, _ := s.withKey.Do(key, func() (candidates, error) {
		all := candidates{named: map[manifest.ID][]candidate{}, lengths: map[int]bool{}}
		order := 0
		for _, name := range s.Names {
			if !s.mayPatch(name, key) {
				continue
			}
			for _, d := range s.documentsOf(name, true) {
				order++
				all.add(candidate{document: d, file: name, order: order}, key)
			}
		}
		return all, nil
	})
	return found
}

func (s *Sources) mayPatch(name, key string) bool {
	isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name))
	if !isManifest || strings.Contains("/"+name, "/templates/") {
		return false
	}
	data, _ := s.Read(name)
	return bytes.Contains(data, []byte(key)) && !bytes.Contains(data, []byte(manifest.SchemaKey))
}

func (c *candidates) add(d candidate, key string) {
	forAnyObject := []*yaml.Node{manifest.Child(d.root, "spec", "patches")}
	for _, field := range []string{"commonLabels", "commonAnnotations", "labels", "patches"} {
		forAnyObject = append(forAnyObject, manifest.Child(d.root, field))
	}
	mentionsKey := func(node *yaml.Node) bool { return mentions(node, key) }
	if d.root.Kind == yaml.SequenceNode || slices.ContainsFunc(forAnyObject, mentionsKey) {
		c.others = append(c.others, d)
		return
	}
	id := manifest.ID{Kind: manifest.ChildText(d.root, "kind"), Name: manifest.ChildText(d.root, "metadata", "name")}
	c.named[id] = append(c.named[id], d)
	c.lengths[len(id.Name)] = true
}

// mentions reports whether a text is in a key or a value. node may be nil.
func mentions(node *yaml.Node, text string) bool {
	return node != nil && (node.Kind == yaml.AliasNode || strings.Contains(node.Value, text) ||
		slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return mentions(child, text) }))
}

// forObject returns the candidates in the order of their files.
func (c candidates) forObject(id manifest.ID) []candidate {
	found := slices.Clone(c.others)
	for length := range c.lengths {
		for start := 0; start+length <= len(id.Name); start++ {
			found = append(found, c.named[manifest.ID{Kind: id.Kind, Name: id.Name[start : start+length]}]...)
		}
	}
	slices.SortFunc(found, func(a, b candidate) int { return a.order - b.order })
	return found
}
