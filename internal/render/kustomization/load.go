package kustomization

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

// Load reads the kustomization in dir, and all that it names.
func Load(ctx context.Context, files *workspace.Reader, dir string) (*Kustomization, error) {
	k, err := load(ctx, files, dir)
	if err != nil {
		return nil, err
	}
	return k, nil
}

// load goes on after an error, and returns the first with what could be loaded.
func load(ctx context.Context, files *workspace.Reader, dir string) (*Kustomization, error) {
	_, dir, err := files.Stat(dir)
	if err != nil {
		return nil, err
	}
	l := newLoader()
	k, err := l.kustomization(ctx, files, dir)
	l.fail(err)
	return k, l.err
}

// loader loads one tree.
type loader struct {
	// loaded holds kustomizations by directory, and files holds files by name.
	loaded map[string]*Kustomization
	files  map[string]*File
	// stack holds the kustomizations that are being loaded, outermost first.
	stack []*Kustomization
	err   error
	// isForFlux is true if kustomize-controller builds the tree.
	isForFlux bool
}

func newLoader() *loader {
	return &loader{loaded: map[string]*Kustomization{}, files: map[string]*File{}}
}

// fail keeps the first error. A mistake in the files goes before a download that has failed, which would hide it.
func (l *loader) fail(err error) {
	if l.err == nil || fault.IsUnavailable(l.err) && err != nil && !fault.IsUnavailable(err) {
		l.err = err
	}
}

func errNoKustomization(files *workspace.Reader, dir string) *fault.Error {
	return fault.Errorf("the directory %s has no kustomization.yaml", files.Name(dir)).WithFix("add one, or list the directory's files one by one")
}

// kustomization fails if dir has no valid kustomization file. It leaves other errors in l.err.
func (l *loader) kustomization(ctx context.Context, files *workspace.Reader, dir string) (*Kustomization, error) {
	if k := l.loaded[dir]; k != nil {
		return k, nil
	}
	path, err := Find(files, dir)
	if err != nil {
		return nil, err
	}
	if path == "" {
		return nil, errNoKustomization(files, dir)
	}
	data, err := files.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s, err := parse(files.Name(path), data)
	if err != nil {
		return nil, err
	}
	return l.fromSource(ctx, files, dir, s)
}

func (l *loader) fromSource(ctx context.Context, files *workspace.Reader, dir string, s *source) (*Kustomization, error) {
	k := &Kustomization{
		Name: s.name, Dir: dir, Files: files, IsComponent: s.Kind == "Component",
		Namespace: s.Namespace, NamespaceAt: s.field("namespace"),
		SortOptions: s.SortOptions, BuildMetadata: s.BuildMetadata, Findings: append(s.deprecations(), s.findings...),
	}
	l.stack = append(l.stack, k)
	l.loadEntries(ctx, k, s)
	l.loadSettings(ctx, k, s)
	l.loadGenerators(ctx, k, s)
	l.loadTransformers(ctx, k, s)
	l.loadPlugins(ctx, k, s)
	if l.isForFlux {
		k.Findings = append(k.Findings, k.misreadByFlux(len(l.stack) == 1)...)
	}
	l.stack = l.stack[:len(l.stack)-1]
	l.loaded[dir] = k
	return k, ctx.Err()
}

func (l *loader) loadEntries(ctx context.Context, k *Kustomization, s *source) {
	for i, reference := range s.Resources {
		entry, err := l.resource(ctx, k, reference, s.at(s.item(i, "resources", "bases")))
		l.fail(err)
		k.Resources = append(k.Resources, entry)
	}
	for i, reference := range s.Components {
		entry, err := l.entry(ctx, k, reference, s.at(s.item(i, "components")))
		switch {
		case err != nil:
			l.fail(err)
		case entry.File != nil:
			l.fail(entry.At.Errorf("the component %s is a file", entry.File.Name).WithFix("name the directory that holds it"))
		default:
			l.fail(checkComponent(entry))
		}
		k.Components = append(k.Components, entry)
	}
}

func checkComponent(entry Entry) error {
	if entry.Base.IsComponent {
		return nil
	}
	return entry.At.Errorf("%s is not a Component", entry.Base.Name).WithFix("give it kind: Component, or list it under resources")
}

func (l *loader) loadSettings(ctx context.Context, k *Kustomization, s *source) {
	readAll := func(field string, references []string) (contents []workspace.Content) {
		for i, reference := range references {
			content, err := k.readText(ctx, reference, s.at(s.item(i, field)))
			l.fail(err)
			contents = append(contents, content)
		}
		return contents
	}
	k.Configurations = readAll("configurations", s.Configurations)
	k.CRDs = readAll("crds", s.Crds)
	if len(s.OpenAPI) > 0 {
		k.OpenAPI = &OpenAPI{At: s.field("openapi"), Field: s.OpenAPI}
	}
	if reference, ok := s.OpenAPI["path"]; ok {
		var err error
		k.OpenAPI.Schema, err = k.readText(ctx, reference, k.OpenAPI.At)
		l.fail(err)
	}
	for i, variable := range s.Vars {
		variable.Defaulting()
		k.Vars = append(k.Vars, Var{Var: variable, At: s.at(s.item(i, "vars"))})
	}
}

// read returns a file that k names, with errors at the line that names it.
func (k *Kustomization) read(ctx context.Context, reference string, at Position) (workspace.Content, error) {
	content, err := k.Files.Read(ctx, k.Dir, reference)
	if err != nil {
		return content, at.Errorf("%w", err)
	}
	return content, nil
}

// readText is read for a file that is parsed, so that its encoding does not matter.
func (k *Kustomization) readText(ctx context.Context, reference string, at Position) (workspace.Content, error) {
	content, err := k.read(ctx, reference, at)
	content.Data = manifest.UTF8(content.Data)
	return content, err
}

// resource is entry for a list that cannot hold Components.
func (l *loader) resource(ctx context.Context, k *Kustomization, reference string, at Position) (Entry, error) {
	entry, err := l.entry(ctx, k, reference, at)
	if err == nil && entry.Base != nil && entry.Base.IsComponent {
		err = at.Errorf("%s is a Component", entry.Base.Name).WithFix("list it under components")
	}
	return entry, err
}

// entry loads the file, directory or remote base that reference names.
func (l *loader) entry(ctx context.Context, k *Kustomization, reference string, at Position) (Entry, error) {
	entry := Entry{Reference: reference, At: at}
	if reference == "" {
		return entry, at.Errorf("an entry is empty").WithFix("give a path, or remove it")
	}
	if isAddress(reference) {
		return l.remoteEntry(ctx, k, entry)
	}
	kind, dir, err := k.Files.Stat(workspace.Join(k.Dir, reference))
	switch {
	case err != nil:
		return entry, at.Errorf("%w", err)
	case kind != workspace.Dir:
		content, err := k.read(ctx, reference, at)
		if err == nil {
			entry.File = l.file(content)
		}
		return entry, err
	case filepath.IsAbs(reference):
		return entry, at.Errorf("the base %s has an absolute path, which kustomize refuses", reference).WithFix("give its path from this kustomization")
	case !l.isForFlux && slices.ContainsFunc(strings.Split(filepath.ToSlash(reference), "/"), isAmbiguous):
		return entry, at.Errorf("%q looks like two entries run together, which kustomize refuses", reference).WithFix("check the list's indentation")
	}
	entry.Base, err = l.base(ctx, k.Files, dir, at)
	return entry, err
}

// isAmbiguous finds a part of a path such as "base - ..", which a misindented list gives.
// Flux's kustomize does not look for that.
func isAmbiguous(part string) bool { return part != ".." && strings.Contains(part, "..") }

func (l *loader) file(content workspace.Content) *File {
	// Two revisions of one repository give their files the same names.
	file := newFile(content.Name, func() []manifest.Document { return manifest.Split(content.Name, content.Data) })
	file.data = content.Data
	if l.stack[len(l.stack)-1].Files.IsRemote() || isAddress(content.Name) {
		return file
	}
	if l.files[content.Name] == nil {
		l.files[content.Name] = file
	}
	return l.files[content.Name]
}

func (l *loader) base(ctx context.Context, files *workspace.Reader, dir string, at Position) (*Kustomization, error) {
	if i := slices.IndexFunc(l.stack, func(outer *Kustomization) bool { return outer.Dir == dir }); i >= 0 {
		var cycle []string
		for _, outer := range l.stack[i:] {
			cycle = append(cycle, outer.Files.Name(outer.Dir))
		}
		return nil, at.Errorf("the bases form a cycle: %s -> %s", strings.Join(cycle, " -> "), cycle[0]).WithFix("remove one of these entries")
	}
	path, err := Find(files, dir)
	switch {
	case err != nil:
		return nil, err
	case path == "":
		return nil, at.Errorf("%w", errNoKustomization(files, dir))
	}
	if i := slices.IndexFunc(l.stack, func(outer *Kustomization) bool { return disk.Within(dir, outer.Dir) }); i >= 0 {
		return nil, at.Errorf("the base %s holds %s, which kustomize takes for a cycle", files.Name(dir), l.stack[i].Name).
			WithFix("move the base to a directory beside the overlay")
	}
	return l.kustomization(ctx, files, dir)
}
