package kustomize

import (
	"errors"
	"path"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/provider"

	"gitops-build/internal/disk"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/env"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/workspace"
)

// offerResources checks each resource and component, and takes over the reading of files.
func (r *run) offerResources(f *frame) error {
	for i, entry := range f.Resources {
		if r.virtual.find(entry) != nil {
			continue
		}
		data, name, isFile, err := r.locate(f, entry)
		if err != nil {
			return err
		}
		if isFile {
			f.Resources[i] = r.virtual.add(&virtualFile{entry: entry, name: name, content: func() ([]byte, error) {
				return r.resourceText(name, data)
			}})
		}
	}
	for _, entry := range f.Components {
		_, name, isFile, err := r.locate(f, entry)
		if err != nil {
			return err
		}
		if isFile {
			return f.errorf(f.lineWith(entry), "the component %s is a file", name).WithFix("name the folder that holds it")
		}
	}
	return nil
}

// locate returns the content of an entry that is a file. For a folder or a Git
// address, which kustomize goes into itself, it checks that this can work.
func (r *run) locate(f *frame, entry string) (data []byte, name string, isFile bool, err error) {
	if isRemote(entry) {
		return r.locateRemote(f, entry)
	}
	kind, resolved, err := f.reader.Stat(env.Join(f.dir, entry))
	if err != nil {
		return nil, "", false, f.errorf(f.lineWith(entry), "%w", err)
	}
	if kind != workspace.Dir {
		data, name, err = r.read(f, entry)
		return data, name, true, err
	}
	if i := slices.IndexFunc(r.stack, func(outer *frame) bool { return outer.dir == resolved }); i >= 0 {
		var cycle []string
		for _, outer := range r.stack[i:] {
			cycle = append(cycle, outer.reader.Name(outer.dir))
		}
		return nil, "", false, f.errorf(f.lineWith(entry), "the bases form a cycle: %s -> %s", strings.Join(cycle, " -> "), cycle[0]).
			WithFix("remove one of these entries")
	}
	if found, err := Find(f.reader, resolved); err != nil || found != "" {
		return nil, "", false, err
	}
	return nil, "", false, f.errorf(f.lineWith(entry), "the folder %s has no kustomization.yaml", f.reader.Name(resolved)).
		WithFix("add one, or list the folder's files one by one")
}

// locateRemote follows kustomize: a URL is a file if it serves objects, else a repository.
func (r *run) locateRemote(f *frame, entry string) (data []byte, name string, isFile bool, err error) {
	f.reader.Unrepeatable()
	if r.env.Charts.Offline {
		return nil, "", false, f.errorf(f.lineWith(entry), "%s is remote, and --offline forbids a download", httpclient.Redact(entry)).
			WithFix("commit a copy of it, or drop --offline")
	}
	address, _, _ := strings.Cut(entry, "?")
	if httpclient.IsURL(entry) {
		data, name, err := r.read(f, entry)
		timeout, isNetwork := errors.AsType[interface {
			error
			Timeout() bool
		}](err)
		if slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(address)) || disk.IsTooLarge(err) || isNetwork && timeout.Timeout() {
			return data, name, true, err
		}
		if drafts, err := manifest.Parse(name, data); err == nil && len(drafts) > 0 {
			return data, name, true, nil
		}
	}
	if scheme, rest, ok := strings.Cut(address, "://"); ok {
		rest, _, _ = strings.Cut(rest, "//")
		address = scheme + "://" + rest
	}
	f.remotes = append(f.remotes, httpclient.Redact(address))
	return nil, "", false, nil
}

// localConfig makes kustomize drop an object from its output. Plugin configs
// often have it, so it is disguised while kustomize builds them.
const (
	localConfig          = "config.kubernetes.io/local-config"
	disguisedLocalConfig = "gitops-build.internal/local-config"
)

// resourceText returns a file of objects for kustomize. Apart from CRD schemas
// the text is left alone, so that it means what it means to kustomize.
func (r *run) resourceText(name string, data []byte) ([]byte, error) {
	if r.configs {
		data = []byte(strings.ReplaceAll(string(manifest.UTF8(data)), localConfig, disguisedLocalConfig))
	}
	docs := manifest.Split(name, data)
	r.lastResource = docs
	outlines, err := r.outlines(docs)
	if err != nil {
		return nil, err
	}
	var text []byte
	for _, outline := range outlines {
		part := outline.Short.Text
		if slices.ContainsFunc(outline.Drafts, isNamelessHook) && !r.env.Raw {
			helm.NameHooks(outline.Drafts)
			part = slices.Concat([]byte("---\n"), manifest.Finish(outline.Drafts).YAML())
		}
		text = append(text, part...)
		for _, draft := range outline.Drafts {
			r.env.Vault.RedactInErrors(draft.Fields)
			r.sources.notePlain(draft.ID(), draft.Origin, draft.Line)
			r.shelve(draft.Fields)
		}
	}
	return text, nil
}

func isNamelessHook(draft manifest.Draft) bool {
	return manifest.GetString(draft.Fields, "metadata", "name") == "" && len(helm.HookOf(draft)) > 0
}

func (r *run) outlines(docs []manifest.Document) ([]manifest.Outline, error) {
	read := readAsKustomize
	if r.keepSchemas {
		read = nil
	}
	if outlines, err := manifest.Outlines(docs, read); err == nil {
		return outlines, nil
	}
	outlines := make([]manifest.Outline, len(docs))
	for i, doc := range docs {
		var err error
		if outlines[i], err = doc.Outline(read); err != nil && !suitsKustomize(doc) {
			return nil, err
		}
	}
	return outlines, nil
}

// suitsKustomize reports whether kustomize takes a document that kubectl would
// not, such as one with `name: on`.
func suitsKustomize(doc manifest.Document) bool {
	if _, err := doc.Decode(); err != nil {
		return false
	}
	_, err := provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes(doc.Text)
	return err == nil
}

// readAsKustomize reads a schema as YAML 1.2, as kustomize reads a resource.
func readAsKustomize(block []byte) (manifest.Map, error) {
	var fields manifest.Map
	if err := yaml.Unmarshal(block, &fields); err != nil {
		return nil, err
	}
	_, err := manifest.Document{}.Normalize(fields)
	return fields, err
}
