// Package manifestdir reads and writes manifests that are on disk as they are: one
// file, or a directory of them.
package manifestdir

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

// Reader reads the objects in a file, or in all the files under a directory.
type Reader struct {
	Files *workspace.Reader
	// Nested is called for a directory that holds a kustomization or a chart, with the
	// file that shows it. If it is nil, that file is skipped.
	Nested func(dir, marker string) ([]manifest.Draft, error)
	// Rendered lets the last of two equal keys win, as a chart's output needs.
	Rendered bool
	// Decrypt, if not nil, gets each file before it is parsed.
	Decrypt func(name string, data []byte) ([]byte, error)
}

// Read returns the objects at path, in the order of their files' names.
func (r Reader) Read(path string) ([]manifest.Draft, error) {
	if path != workspace.Stdin {
		kind, resolved, err := r.Files.Stat(path)
		if err != nil {
			return nil, err
		}
		if kind == workspace.Dir {
			return r.folder(path, []string{resolved}, false)
		}
	}
	return r.file(path, false)
}

// IsMarker reports whether a file of this name makes its directory a kustomization or a chart.
func IsMarker(name string) bool {
	return name == "Chart.yaml" || slices.Contains(konfig.RecognizedKustomizationFileNames(), name)
}

// HasManifestName reports whether a path ends as that of a file of manifests does.
func HasManifestName(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

func isManifest(name string) bool {
	return HasManifestName(name) && name != config.FileName && !IsMarker(name)
}

func (r Reader) folder(dir string, parents []string, hidden bool) ([]manifest.Draft, error) {
	names, err := r.Files.List(dir)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(names, IsMarker); i >= 0 && r.Nested != nil {
		return r.Nested(dir, names[i])
	}
	var drafts []manifest.Draft
	for _, name := range names {
		path, isHidden := filepath.Join(dir, name), hidden || strings.HasPrefix(name, ".")
		var more []manifest.Draft
		kind, resolved, err := r.Files.Stat(path)
		switch {
		case err != nil:
		case kind == workspace.Dir && slices.Contains(parents, resolved):
			err = fault.Errorf("the symlink %s leads back to a directory above it", r.Files.Name(path)).WithFix("remove it")
		case kind == workspace.Dir:
			more, err = r.folder(path, append(parents, resolved), isHidden)
		case isManifest(name):
			more, err = r.file(path, mayBeSettings(name, isHidden))
		}
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, more...)
	}
	return drafts, nil
}

func (r Reader) file(path string, mayBeOther bool) ([]manifest.Draft, error) {
	data, err := r.Files.ReadFile(path)
	if err != nil || mayBeOther && isOther(data) {
		return nil, err
	}
	if r.Decrypt != nil {
		if data, err = r.Decrypt(r.Files.Name(path), data); err != nil {
			return nil, err
		}
	}
	return r.Parse(r.Files.Name(path), data)
}

// mayBeSettings reports whether a file may be another tool's. Those are mostly hidden, or JSON.
func mayBeSettings(name string, isHidden bool) bool {
	return isHidden || strings.EqualFold(filepath.Ext(name), ".json")
}

// isOther reports whether a file shows no sign of holding Kubernetes objects.
func isOther(data []byte) bool {
	return len(data) > 0 && !bytes.Contains(manifest.UTF8(data), []byte("apiVersion"))
}

// Parse returns the objects in the content of one file.
func (r Reader) Parse(name string, data []byte) ([]manifest.Draft, error) {
	documents := manifest.Split(name, data)
	for _, document := range documents {
		// This comes first, since such a space may also leave an object without its name.
		if err := document.CheckNoBreakSpaces(); err != nil && !r.Rendered {
			return nil, err
		}
	}
	outlines, err := manifest.Outlines(documents)
	if err != nil {
		return nil, err
	}
	var drafts []manifest.Draft
	for _, outline := range outlines {
		if !r.Rendered {
			if err := outline.CheckDuplicateKeys(); err != nil {
				return nil, err
			}
		}
		drafts = append(drafts, outline.Drafts...)
	}
	return drafts, nil
}

// HoldsObjects reports whether the file at path is a valid manifest.
func HoldsObjects(path string) bool { return len(ObjectsIn(path)) > 0 }

// ObjectsIn returns the objects in a file, and none if it is not a manifest.
func ObjectsIn(path string) []manifest.Draft {
	if !HasManifestName(path) {
		return nil
	}
	data, _ := disk.ReadFile(path) // What cannot be read holds none.
	drafts, _ := manifest.Parse(path, data)
	return drafts
}
