// Package kustomization loads a tree of kustomizations once: their fields, the
// files that they name, and their local and remote bases. It evaluates nothing.
package kustomization

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

// Kustomization is a loaded kustomization or Component. It never changes, and
// is shared by all the overlays of one tree that use it.
type Kustomization struct {
	// Name is the kustomization's file as messages give it.
	Name string
	// Dir is its directory, with symlinks resolved.
	Dir string
	// Files reads the files that it names. For a remote base it is confined to the clone.
	Files       *workspace.Reader
	IsComponent bool

	Namespace   string
	NamespaceAt Position

	Resources, Components []Entry
	// Generators and Transformers hold the kustomization's own fields, such as
	// configMapGenerator and namePrefix, in the order in which kustomize applies them.
	Generators, Transformers []Step
	// Plugins holds the fields generators, transformers and validators.
	Plugins map[Role][]Entry

	Configurations, CRDs []workspace.Content
	OpenAPI              *OpenAPI
	Vars                 []Var
	// SortOptions and BuildMetadata count only at the top of a tree.
	SortOptions   *types.SortOptions
	BuildMetadata []string

	Findings finding.List
}

// Entry is an item of resources, components, or a list of plugins. It has a File or a Base.
type Entry struct {
	// Reference is the path or address as it is written. For inline YAML it is the name of the kustomization's own file.
	Reference string
	At        Position
	File      *File
	Base      *Kustomization
	// Steps has one item for each object in a File of plugin configs.
	Steps []Step
}

// File is a file of objects.
type File struct {
	Name string
	// Objects parses the file on the first call. The caller must not change them.
	Objects func() ([]manifest.Tree, error)
	// data is the file as it is saved. It is nil for YAML that is written inline.
	data []byte
}

func newFile(name string, documents func() []manifest.Document) *File {
	return &File{Name: name, Objects: sync.OnceValues(func() ([]manifest.Tree, error) { return manifest.ParseTrees(documents()) })}
}

// OpenAPI is the field openapi.
type OpenAPI struct {
	At    Position
	Field map[string]string
	// Schema is the file that the field names, if it names one.
	Schema workspace.Content
}

// Var is an item of vars.
type Var struct {
	types.Var
	At Position
}

// Position is a line of one of the user's files. A Line of 0 means the whole file.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns an error that starts with the position.
func (p Position) Errorf(format string, args ...any) *fault.Error {
	return fault.Errorf("%s: %w", p, fmt.Errorf(format, args...)).At(p.File, p.Line)
}

// Findingf returns a finding that starts with the position.
func (p Position) Findingf(code finding.Code, format string, args ...any) finding.Finding {
	return finding.New(code, "%s: "+format, append([]any{p}, args...)...).At(p.File, p.Line)
}

// Entries returns the resources, components and plugin configs.
func (k *Kustomization) Entries() []Entry {
	return slices.Concat(k.Resources, k.Components, k.Plugins[Generator], k.Plugins[Transformer], k.Plugins[Validator])
}

// Steps returns the steps of the kustomization's own fields, and of the plugin
// configs that it lists as files. Those that a base configures are known only
// once that base is evaluated.
func (k *Kustomization) Steps() []Step {
	steps := slices.Concat(k.Generators, k.Transformers)
	for _, entry := range k.Entries() {
		steps = append(steps, entry.Steps...)
	}
	return steps
}

// HasPluginBases reports whether k takes plugin configs from a base, so that Steps lacks some.
func (k *Kustomization) HasPluginBases() bool {
	entries := slices.Concat(k.Plugins[Generator], k.Plugins[Transformer], k.Plugins[Validator])
	return slices.ContainsFunc(entries, func(entry Entry) bool { return entry.Base != nil })
}

// Walk visits k and every kustomization beneath it, bases first, once for each
// namespace that it inherits. namespace is the nearest one at or above the kustomization.
func (k *Kustomization) Walk(visit func(k *Kustomization, namespace string)) {
	type use struct {
		*Kustomization
		namespace string
	}
	seen := map[use]bool{}
	var walk func(u use)
	walk = func(u use) {
		if seen[u] {
			return
		}
		seen[u] = true
		for _, entry := range u.Entries() {
			if entry.Base != nil {
				walk(use{entry.Base, cmp.Or(entry.Base.Namespace, u.namespace)})
			}
		}
		visit(u.Kustomization, u.namespace)
	}
	walk(use{k, k.Namespace})
}
