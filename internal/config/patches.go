package config

import (
	"path/filepath"
	"reflect"

	"go.yaml.in/yaml/v3"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// ReadPatches reads the file of post-render --patches: a list of patches, a
// mapping with patches and images, or strategic merge patches themselves. Messages call it name.
func ReadPatches(name, path string) (Patches, error) {
	d := decoder{name: name, dir: filepath.Dir(disk.Real(path))}
	data, err := d.read(path)
	if err != nil {
		return Patches{}, err
	}
	var patches Patches
	if drafts, err := manifest.Parse(name, data); err == nil && len(drafts) > 0 {
		for _, draft := range drafts {
			patches.Patches = append(patches.Patches, Patch{Patch: string(manifest.Print(draft.Fields))})
		}
		return patches, nil
	}
	root, err := d.parse(data)
	switch {
	case err != nil:
	case root == nil:
		err = fault.Errorf("%s holds no patches", name).At(name, 0).WithFix("list them under patches")
	case root.Kind == yaml.SequenceNode:
		err = d.value(root, "patches", reflect.ValueOf(&patches.Patches).Elem())
	default:
		err = d.value(root, "the file", reflect.ValueOf(&patches).Elem())
	}
	return patches, err
}
