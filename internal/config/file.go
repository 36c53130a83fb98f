package config

import (
	"errors"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
)

// FileName is the name of the config file.
const FileName = "gitops-build.yaml"

const fileVersion = 1

// file is the content of a config file.
type file struct {
	Version  int     `key:"version" help:"the format of this file"`
	Defaults layer   `key:"defaults" help:"options for every target"`
	Targets  []entry `key:"targets" help:"what to render"`
}

// entry is an item of targets.
type entry struct {
	layer
	Name          string `key:"name" help:"the target's name (default: its directory's, or its wildcard parts joined with -)"`
	Path          string `key:"path" help:"a kustomization, a chart or plain manifests; with wildcards, one target for each directory; with repo, a chart's name"`
	ForEachValues string `key:"forEachValues" help:"a glob of values files; one target for each, with {values} for the text that its * matches"`
	line          int
}

func (l *layer) decode(d decoder, node *yaml.Node, what string) (err error) {
	l.given, err = d.fields(node, what, reflect.ValueOf(&l.Options).Elem())
	return err
}

func (e *entry) decode(d decoder, node *yaml.Node, what string) error {
	given, err := d.fields(node, what, reflect.ValueOf(e).Elem())
	if err != nil {
		return err
	}
	for _, o := range allOptions() {
		if slices.ContainsFunc(given, func(g option) bool { return g.key() == o.key() }) {
			e.given = append(e.given, o)
		}
	}
	if e.line = node.Line; e.Path == "" {
		return d.errorf(node, "this target has no path").WithFix("add path")
	}
	return nil
}

func (d decoder) file(data []byte) (*file, error) {
	root, err := d.parse(data)
	if err != nil {
		return nil, err
	}
	var f file
	if root != nil {
		err = d.value(root, "the file", reflect.ValueOf(&f).Elem())
	}
	switch {
	case f.Version > fileVersion:
		return nil, fault.Errorf("%s has version %d, and this release reads up to %d", d.name, f.Version, fileVersion).
			At(d.name, 0).WithFix("upgrade gitops-build")
	case err == nil && f.Version != fileVersion:
		return nil, fault.Errorf("%s does not say `version: 1`", d.name).At(d.name, 0).WithFix("add that line at the top")
	}
	return &f, err
}

func (d decoder) read(path string) ([]byte, error) {
	data, err := disk.ReadFile(path)
	if err != nil {
		return nil, fault.Errorf("cannot read %s: %w", d.name, fault.Bare(err)).WithFix("check the path")
	}
	return data, nil
}

// findUpward returns the nearest file of this name from dir up to top, or "". A file outside a sparse checkout counts too.
func findUpward(dir, top, name string, checkouts *git.Checkouts) string {
	for ; ; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, name)
		if _, err := disk.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return path
		}
		if isInGit, _, _ := checkouts.Lookup(path); isInGit {
			return path
		}
		if top == "" || dir == top || filepath.Dir(dir) == dir {
			return ""
		}
	}
}
