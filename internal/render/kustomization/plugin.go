package kustomization

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/yaml"

	"gitops-build/internal/httpclient"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

// Role is the field that lists a plugin's config.
type Role string

// The roles.
const (
	Generator   Role = "generators"
	Transformer Role = "transformers"
	Validator   Role = "validators"
)

// Program runs one of the user's programs: a KRM function or a legacy exec plugin.
type Program struct {
	action
	// Dir is the directory that it runs in.
	Dir string
	// ArgsFile is the content of a legacy plugin's argsFromFile.
	ArgsFile []byte
}

// Ksops decrypts files as the ksops generator does.
type Ksops struct {
	action
	At Position
	// Files holds files of objects.
	Files      []KsopsFile
	SecretFrom []KsopsSecret
}

// KsopsFile is an encrypted file.
type KsopsFile struct {
	workspace.Content
	// Reference is the path as it is written, and Key is the key that the file gets in a Secret.
	Reference, Key string
	// Path is absolute.
	Path string
}

// KsopsSecret is a Secret that is made from encrypted files.
type KsopsSecret struct {
	Metadata                 manifest.Map
	Type                     string
	Files, BinaryFiles, Envs []KsopsFile
}

func (l *loader) loadPlugins(ctx context.Context, k *Kustomization, s *source) {
	k.Plugins = map[Role][]Entry{}
	for _, field := range []struct {
		role       Role
		references []string
	}{{Generator, s.Generators}, {Transformer, s.Transformers}, {Validator, s.Validators}} {
		// Kustomize runs inline configs before the others, wherever they stand in the list.
		var inlined, named []Entry
		for i, reference := range field.references {
			node := s.item(i, string(field.role))
			if isInline(reference) {
				file := newFile(k.Name, func() []manifest.Document { return inline(k.Name, reference, node) })
				inlined = append(inlined, Entry{Reference: filepath.Base(k.Name), At: s.at(node), File: file})
				continue
			}
			entry, err := l.resource(ctx, k, reference, s.at(node))
			l.fail(err)
			named = append(named, entry)
		}
		entries := slices.Concat(inlined, named)
		for i := range entries {
			l.fail(k.configureFile(ctx, &entries[i], field.role))
		}
		k.Plugins[field.role] = entries
	}
}

func (k *Kustomization) configureFile(ctx context.Context, entry *Entry, role Role) error {
	if entry.File == nil {
		return nil
	}
	configs, err := entry.File.Objects()
	if err != nil {
		return err
	}
	for _, config := range configs {
		step, err := k.Configure(ctx, config, role)
		if err != nil {
			return err
		}
		entry.Steps = append(entry.Steps, step)
	}
	return nil
}

// Configure returns the step for a plugin's config that k lists. The paths in
// the config are from k's directory, wherever the config itself lies.
func (k *Kustomization) Configure(ctx context.Context, config manifest.Tree, role Role) (Step, error) {
	id := config.ID()
	step := Step{Kind: id.Kind, At: Position{File: config.Origin, Line: config.Line}}
	fields, err := config.Fields()
	if err != nil {
		return step, err
	}
	text := manifest.Print(fields)
	isGenerator := true
	switch {
	case fields["apiVersion"] == konfig.BuiltinPluginApiVersion:
		isGenerator = strings.HasSuffix(id.Kind, "Generator")
		err = k.configureBuiltin(ctx, &step, text)
	case id.Group == "viaduct.ai" && strings.EqualFold(id.Kind, "ksops"):
		step.Action, err = k.ksops(ctx, text, step.At)
	default:
		step.Action, err = k.program(ctx, manifest.GetString(fields, "argsFromFile"), step.At)
		return step, err
	}
	switch {
	case err != nil:
		return step, err
	case isGenerator && role != Generator:
		return step, step.At.Errorf("%s is a generator", id.Kind).WithFix("list it under generators")
	case !isGenerator && role == Generator:
		return step, step.At.Errorf("%s is a transformer", id.Kind).WithFix("list it under transformers")
	}
	return step, nil
}

func (k *Kustomization) program(ctx context.Context, argsFile string, at Position) (Program, error) {
	if argsFile == "" {
		return Program{Dir: k.Dir}, nil
	}
	content, err := k.readText(ctx, argsFile, at)
	return Program{Dir: k.Dir, ArgsFile: content.Data}, err
}

func (k *Kustomization) ksops(ctx context.Context, config []byte, at Position) (Ksops, error) {
	var spec struct {
		Files      []string
		SecretFrom []struct {
			Metadata                 manifest.Map
			Type                     string
			Files, BinaryFiles, Envs []string
		}
	}
	ksops := Ksops{At: at}
	if yaml.Unmarshal(config, &spec) != nil || spec.Files == nil && spec.SecretFrom == nil {
		return ksops, at.Errorf("the ksops generator has no list of files or secretFrom").WithFix("add one of the two")
	}
	var firstErr error
	readAll := func(sources []string, hasKeys bool) (files []KsopsFile) {
		for _, source := range sources {
			file := KsopsFile{Key: path.Base(source), Reference: source}
			if key, reference, found := strings.Cut(source, "="); found && hasKeys && !httpclient.IsURL(source) {
				file.Key, file.Reference = key, reference
			}
			var err error
			file.Content, err = k.read(ctx, file.Reference, at)
			file.Path = workspace.Join(k.Dir, file.Reference)
			firstErr = cmp.Or(firstErr, err)
			files = append(files, file)
		}
		return files
	}
	ksops.Files = readAll(spec.Files, false)
	for _, from := range spec.SecretFrom {
		ksops.SecretFrom = append(ksops.SecretFrom, KsopsSecret{
			Metadata: from.Metadata, Type: from.Type,
			Files: readAll(from.Files, true), BinaryFiles: readAll(from.BinaryFiles, true), Envs: readAll(from.Envs, false),
		})
	}
	return ksops, firstErr
}
