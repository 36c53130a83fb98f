package kustomize

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

// file is a parsed kustomization.
type file struct {
	types.Kustomization
	reader *workspace.Reader
	// dir has its symlinks resolved, and name is the file as messages give it.
	dir, name string
	text      []byte
	// deprecated lists the deprecated fields that the file uses.
	deprecated []string
	// tree is parsed on first use, for line numbers.
	tree *yaml.Node
}

// Find returns the path of dir's kustomization, or "" if it has none.
func Find(r *workspace.Reader, dir string) (string, error) {
	found := ""
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		kind, _, err := r.Stat(filepath.Join(dir, name))
		switch {
		case err != nil:
			return "", err
		case kind == workspace.Missing || kind == workspace.Dir:
		case found != "":
			return "", fault.Errorf("%s has both %s and %s", r.Name(dir), filepath.Base(found), name).At(r.Name(found), 0).WithFix("keep one of them")
		default:
			found = filepath.Join(dir, name)
		}
	}
	return found, nil
}

var (
	quotedField  = regexp.MustCompile(`'(\w+)' is deprecated`)
	unknownField = regexp.MustCompile(`unknown field "(.*)"`)
	wrongType    = regexp.MustCompile(`cannot unmarshal (\w+).* into Go struct field \w+\.(\S+) of type (\S+)`)
)

func readFile(r *workspace.Reader, dir string) (*file, error) {
	path, err := Find(r, dir)
	if err != nil {
		return nil, err
	}
	if path == "" {
		return nil, fault.Errorf("the folder %s has no kustomization.yaml", r.Name(dir)).WithFix("add one, or list the folder's files one by one")
	}
	data, err := r.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f := &file{reader: r, dir: dir, name: r.Name(path), text: manifest.UTF8(data)}
	values, err := manifest.Document{File: f.name, Line: 1, Text: f.text}.Decode()
	switch {
	case err != nil:
		return nil, err
	case len(values) > 1:
		return nil, f.errorf(0, "it has more than one YAML document, and kustomize would read only the first").WithFix("merge them")
	}
	if err := (manifest.Document{File: f.name, Line: 1, Text: f.text}).CheckDuplicateKeys(); err != nil {
		return nil, err
	}
	if err := f.Unmarshal(f.text); err != nil {
		return nil, f.explainField(err)
	}
	for _, warning := range *f.CheckDeprecatedFields() {
		f.deprecated = append(f.deprecated, quotedField.FindStringSubmatch(warning)[1])
	}
	// Kustomize forgets the namespace when it converts the old field.
	first := len(f.HelmCharts)
	old := f.HelmChartInflationGenerator
	f.FixKustomization()
	for i, entry := range old {
		f.HelmCharts[first+i].Namespace = entry.ReleaseNamespace
	}
	if f.CheckEmpty() != nil {
		return nil, f.errorf(0, "it is empty").WithFix("list its resources")
	}
	if problems := f.EnforceFields(); len(problems) > 0 {
		return nil, f.errorf(0, "%s", strings.Join(problems, "; ")).WithFix("correct its apiVersion and kind")
	}
	return f, nil
}

func (f *file) explainField(err error) error {
	const fix = "correct it as kustomize's reference describes"
	if match := unknownField.FindStringSubmatch(err.Error()); match != nil {
		return f.errorf(f.lineWith(match[1]+":"), "unknown field %q", match[1]).WithFix(fix)
	}
	if match := wrongType.FindStringSubmatch(err.Error()); match != nil {
		field := match[2][strings.LastIndex(match[2], ".")+1:]
		return f.errorf(f.lineWith(field+":"), "%s cannot hold this %s", field, match[1]).WithFix("%s; a number or boolean that is meant as text needs quotes", fix)
	}
	return f.errorf(0, "it is not a kustomization").WithFix(fix)
}

// errorf returns an error that starts with the file and line.
func (f *file) errorf(line int, format string, args ...any) *fault.Error {
	return fault.Errorf("%s: %w", f.at(line), fmt.Errorf(format, args...)).At(f.name, line)
}

func (f *file) at(line int) string {
	if line == 0 {
		return f.name
	}
	return fmt.Sprintf("%s:%d", f.name, line)
}

// lineWith returns the first line that has text outside a comment, or 0.
func (f *file) lineWith(text string) int {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	number := 0
	for line := range bytes.Lines(f.text) {
		number++
		if line, _, _ = bytes.Cut(line, []byte("#")); bytes.Contains(line, []byte(text)) {
			return number
		}
	}
	return 0
}

// item returns the node of one entry of a top-level list, or nil.
func (f *file) item(field string, index int) *yaml.Node {
	if f.tree == nil {
		f.tree = &yaml.Node{}
		_ = yaml.Unmarshal(f.text, f.tree) // Without a tree there are only no line numbers.
	}
	if len(f.tree.Content) == 0 {
		return nil
	}
	if list := child(f.tree.Content[0], field); list != nil && index < len(list.Content) {
		return list.Content[index]
	}
	return nil
}

// child returns the value of a mapping's key, or nil.
func child(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return nil
}

// yamlFiles returns the fields that name a YAML file for kustomize to read,
// other than resources and plugin configs.
func (f *file) yamlFiles() []*string {
	var fields []*string
	for _, patches := range [][]types.Patch{f.Patches, f.PatchesJson6902} {
		for i := range patches {
			fields = append(fields, &patches[i].Path)
		}
	}
	for i, patch := range f.PatchesStrategicMerge {
		if !isInline(string(patch)) {
			fields = append(fields, (*string)(&f.PatchesStrategicMerge[i]))
		}
	}
	for i := range f.Replacements {
		fields = append(fields, &f.Replacements[i].Path)
	}
	for _, list := range [][]string{f.Configurations, f.Crds} {
		for i := range list {
			fields = append(fields, &list[i])
		}
	}
	return fields
}

// generators returns the kustomization's ConfigMap and Secret generators.
func (f *file) generators() map[string][]*types.GeneratorArgs {
	all := map[string][]*types.GeneratorArgs{}
	for i := range f.ConfigMapGenerator {
		all["ConfigMap"] = append(all["ConfigMap"], &f.ConfigMapGenerator[i].GeneratorArgs)
	}
	for i := range f.SecretGenerator {
		all["Secret"] = append(all["Secret"], &f.SecretGenerator[i].GeneratorArgs)
	}
	return all
}

// isInline reports whether an entry is YAML itself, and not a path.
func isInline(entry string) bool {
	return strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{") || strings.Contains(entry, ": ")
}

var gitAddress = regexp.MustCompile(`^(?i:git::|[a-z][a-z0-9+]*://|[\w.-]+@[\w.-]+[:/]|github\.com[:/])`)

// isRemote reports whether an entry is a URL or a Git address.
func isRemote(entry string) bool { return gitAddress.MatchString(entry) }

// keyAndPath splits a generator's "key=path" or "path".
func keyAndPath(source string) (key, path string) {
	if key, path, ok := strings.Cut(source, "="); ok && !isRemote(source) {
		return key, path
	}
	return filepath.Base(source), source
}
