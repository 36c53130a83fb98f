package kustomize

import (
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
)

// internalPrefix starts the annotations in which kustomize keeps an object's history.
const internalPrefix = "internal.config.kubernetes.io/"

// object is an object under evaluation. Its Tree and its Resource share one root node.
type object struct {
	manifest.Tree
	resource.Resource
	// ids holds the earlier identities, oldest first, and then the current one.
	// Asking the Resource would walk its YAML each time.
	ids []resid.ResId

	// position orders the objects of a set, and indexed counts the ids that the set knows.
	position int
	indexed  []identity
	removed  bool

	// mayRepeat lets the object share its identity with another, as Helm lets a
	// hook, and as two releases may bring one CRD.
	mayRepeat bool
	// enclosing is the outermost kustomization around a chart's object that sets a namespace.
	enclosing *kustomization.Kustomization
	// namespacedBy is the step that last set the object's namespace, if any has.
	namespacedBy *kustomization.Position
	// isReferenced is true once a name reference has been resolved to the object.
	isReferenced bool
}

// newObject takes over tree.
func newObject(tree manifest.Tree) *object {
	o := &object{Tree: tree, Resource: resource.Resource{RNode: *kyaml.NewRNode(tree.Root)}}
	o.readIDs()
	return o
}

// readIDs must follow every change to the object's identity. For an object in a set, set.reindex calls it.
func (o *object) readIDs() {
	o.ids = append(o.PrevIds(), o.CurId())
	if current := &o.ids[len(o.ids)-1]; current.Name == "" {
		current.Name = manifest.ChildText(o.Root, "metadata", "generateName")
	}
}

func (o *object) currentID() resid.ResId     { return o.ids[len(o.ids)-1] }
func (o *object) originalID() resid.ResId    { return o.ids[0] }
func (o *object) previousIDs() []resid.ResId { return o.ids[:len(o.ids)-1] }

// writtenID returns the identity that a chart gave the object before its
// namespace was filled in. Patches may still name it by that.
func (o *object) writtenID() (resid.ResId, bool) {
	id := o.originalID()
	id.Namespace = resid.DefaultNamespace
	return id, o.FilledNamespace != ""
}

// hasID reports whether any identity that the object has had matches.
func (o *object) hasID(matches func(resid.ResId) bool) bool {
	written, isFilled := o.writtenID()
	return slices.ContainsFunc(o.ids, matches) || isFilled && matches(written)
}

// become gives the object other content, and keeps its place in the set.
func (o *object) become(tree manifest.Tree) {
	o.Tree = tree
	o.RNode = *kyaml.NewRNode(tree.Root)
}

func (o *object) setRoot(root *yaml.Node) {
	o.Root = root
	o.become(o.Tree)
}

// String names the object in a message.
func (o *object) String() string { return o.ID().String() }

// at is where the object is written.
func (o *object) at() kustomization.Position {
	return kustomization.Position{File: o.Origin, Line: o.Line}
}

func (o *object) annotation(key string) string {
	return manifest.ChildText(o.Root, "metadata", "annotations", key)
}

func (o *object) isHook() bool {
	return manifest.Child(o.Root, "metadata", "annotations", manifest.HookAnnotation) != nil
}

// history returns the annotations in which kustomize keeps what it has done to an object.
func history(root *yaml.Node) map[string]string {
	annotations := map[string]string{}
	if node := manifest.Child(root, "metadata", "annotations"); node != nil && node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			if strings.HasPrefix(pair[0].Value, internalPrefix) {
				annotations[pair[0].Value] = pair[1].Value
			}
		}
	}
	return annotations
}

func stringNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: kyaml.NodeTagString, Value: text}
}

// put sets the value under keys, making the mappings on the way. It copies those
// that exist, since they may be shared. A nil value removes the last key.
func put(mapping, value *yaml.Node, keys ...string) {
	i := manifest.KeyIndex(mapping, keys[0])
	if len(keys) > 1 {
		inner := yaml.Node{Kind: yaml.MappingNode, Tag: kyaml.NodeTagMap}
		if i >= 0 && mapping.Content[i+1].Kind == yaml.MappingNode {
			inner = *mapping.Content[i+1]
			inner.Content = slices.Clone(inner.Content)
		} else if value == nil {
			return
		}
		put(&inner, value, keys[1:]...)
		value = &inner
	}
	switch {
	case i >= 0 && value == nil:
		mapping.Content = slices.Delete(mapping.Content, i, i+2)
	case i >= 0:
		mapping.Content[i+1] = value
	case value != nil:
		mapping.Content = append(mapping.Content, stringNode(keys[0]), value)
	}
}

// walkNodes visits every value beneath node with its parent. path is valid only during the call.
func walkNodes(node *yaml.Node, path manifest.Path, visit func(path manifest.Path, parent, node *yaml.Node)) {
	for i, child := range node.Content {
		step := manifest.Step{IsItem: true, Index: i}
		if node.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			step = manifest.Key(node.Content[i-1].Value)
		} else if name := manifest.ChildText(child, "name"); name != "" {
			step.Key = "name=" + name
		} else {
			step = manifest.Index(i)
		}
		inner := append(path, step) //nolint:gocritic // The path's array is reused on purpose.
		visit(inner, node, child)
		walkNodes(child, inner, visit)
	}
}

// pathBuffer returns an empty path with room for any usual object.
func pathBuffer() manifest.Path { return make(manifest.Path, 0, 16) }
