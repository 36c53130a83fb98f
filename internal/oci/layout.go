package oci

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
)

const (
	manifestsFile       = "manifests.yaml"
	kustomizationFile   = "kustomization.yaml"
	kustomization       = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n- " + manifestsFile + "\n"
	stagesKustomization = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n- pre\n- main\n- post\n"
	// ownerComment starts the kustomization of each directory of a cluster.
	ownerComment = "# The objects of the Flux Kustomization "
)

// Layout says where an artifact holds its objects.
type Layout struct {
	Subdir string
	// Kustomizations names each Flux Kustomization of a cluster, as "namespace/name". Each gets
	// a directory for the objects that it owns. With none, all objects are in Subdir.
	Kustomizations []string
	// IsStaged gives each of manifest.Stages a directory for its objects, beside a kustomization that lists them all.
	IsStaged bool
}

// Folder returns the directory of a Kustomization. It has no dot, since Flux drops a directory such as "logo.png".
func (l Layout) Folder(kustomization string) string {
	return path.Join(l.Subdir, strings.ReplaceAll(kustomization, ".", "_"))
}

// file is one file of an artifact.
type file struct {
	name string
	data []byte
}

func (l Layout) files(set manifest.Set) []file {
	if len(l.Kustomizations) == 0 && !l.IsStaged {
		return []file{{path.Join(l.Subdir, kustomizationFile), []byte(kustomization)}, {path.Join(l.Subdir, manifestsFile), set.YAML()}}
	}
	owned := map[string]manifest.Set{}
	for _, object := range set {
		owned[object.Owner] = append(owned[object.Owner], object)
	}
	var files []file
	if l.IsStaged {
		files = append(files, file{path.Join(l.Subdir, kustomizationFile), []byte(stagesKustomization)})
		for _, stage := range manifest.Stages {
			files = append(files, Layout{Subdir: l.Folder(stage)}.files(owned[stage])...)
		}
	}
	for _, name := range slices.Sorted(slices.Values(l.Kustomizations)) {
		files = append(files,
			file{path.Join(l.Folder(name), kustomizationFile), []byte(ownerComment + name + "\n" + kustomization)},
			file{path.Join(l.Folder(name), manifestsFile), owned[name].YAML()})
	}
	return files
}

// Manifests is a file of objects that Pack has written.
type Manifests struct {
	Name string
	// Owner names their Flux Kustomization, if the artifact holds a cluster, or their stage.
	Owner string
}

// ManifestsIn returns the files of objects in an artifact that Pack has made, and none for any other.
func ManifestsIn(files map[string][]byte) []Manifests {
	if staged := stagesIn(files); staged != nil {
		return staged
	}
	var found []Manifests
	for _, name := range slices.Sorted(maps.Keys(files)) {
		head, isOurs := strings.CutSuffix(string(files[path.Join(path.Dir(name), kustomizationFile)]), kustomization)
		owner, isOwned := strings.CutPrefix(strings.TrimSpace(head), ownerComment)
		isOwned = isOwned && strings.HasSuffix("/"+path.Dir(name), "/"+Layout{}.Folder(owner)) && fs.ValidPath(owner)
		if path.Base(name) == manifestsFile && isOurs && (isOwned || head == "" && len(files) == 2) {
			found = append(found, Manifests{Name: name, Owner: owner})
		}
	}
	if 2*len(found) != len(files) {
		return nil
	}
	return found
}

// Subdir returns the Subdir that Pack was given, or "." for none. isOurs is false for any other artifact.
func (a *Artifact) Subdir() (subdir string, isOurs bool) {
	files, _ := a.Files() // One that cannot be unpacked is not ours.
	packed := ManifestsIn(files)
	if len(packed) == 0 {
		return "", false
	}
	return path.Clean(strings.TrimSuffix(path.Dir(packed[0].Name), Layout{}.Folder(packed[0].Owner))), true
}

// stagesIn is ManifestsIn for an artifact with stages.
func stagesIn(files map[string][]byte) []Manifests {
	var found []Manifests
	for name, data := range files {
		if path.Base(name) != kustomizationFile || string(data) != stagesKustomization {
			continue
		}
		for _, stage := range manifest.Stages {
			dir := path.Join(path.Dir(name), stage)
			if _, exists := files[path.Join(dir, manifestsFile)]; exists && string(files[path.Join(dir, kustomizationFile)]) == kustomization {
				found = append(found, Manifests{Name: path.Join(dir, manifestsFile), Owner: stage})
			}
		}
	}
	if len(found) != len(manifest.Stages) || len(files) != 2*len(found)+1 {
		return nil
	}
	return found
}
