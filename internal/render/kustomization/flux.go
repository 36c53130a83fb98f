package kustomization

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"gitops-build/internal/config"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// FluxSettings is what a Flux Kustomization adds to the kustomization in its directory.
type FluxSettings struct {
	// At is where the Flux Kustomization is written.
	At Position

	TargetNamespace, NamePrefix, NameSuffix string
	Components, BuildMetadata               []string
	IgnoreMissingComponents                 bool
	// An entry of Images merges with the directory's own since Flux 2.9, and replaces it before. Both are false if
	// the version is not known.
	MergesImages, ReplacesImages bool
	config.Patches
}

// LoadAsFlux loads a directory as kustomize-controller does. That edits the directory's own kustomization, and does
// not build on it, so the settings act at the places of the fields that they join. A directory without one gets one.
func LoadAsFlux(ctx context.Context, files *workspace.Reader, dir string, settings FluxSettings) (*Kustomization, error) {
	s, err := fluxSource(files, dir)
	if err != nil {
		return nil, err
	}
	s.fallback = settings.At
	if err := settings.applyTo(s, files, dir); err != nil {
		return nil, err
	}
	l := newLoader()
	l.isForFlux = true
	k, err := l.fromSource(ctx, files, dir, s)
	l.fail(err)
	return k, l.err
}

func fluxSource(files *workspace.Reader, dir string) (*source, error) {
	path, err := Find(files, dir)
	if err != nil {
		return nil, err
	}
	if path == "" {
		s := &source{name: files.Name(dir)}
		return s, scan(files, dir, ".", s)
	}
	data, err := files.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s, err := parseAsRewritten(files.Name(path), data)
	if err != nil {
		return nil, err
	}
	if resources := manifest.Child(s.root, "resources"); resources == nil || len(resources.Content) == 0 {
		// Flux sets this so that kustomize accepts an empty file, and it shows on whatever a generator or component makes.
		s.BuildMetadata = []string{types.OriginAnnotations}
	}
	return s, nil
}

// scan lists each YAML file beneath a directory as a resource, and each directory that has a kustomization.
func scan(files *workspace.Reader, top, folder string, s *source) error {
	names, err := files.List(filepath.Join(top, folder))
	if err != nil {
		return err
	}
	for _, name := range names {
		reference := filepath.Join(folder, name)
		kind, path, err := files.Stat(filepath.Join(top, reference))
		nested := ""
		if kind == workspace.Dir {
			nested, err = Find(files, path)
		}
		switch isYAML := filepath.Ext(name) == ".yaml" || filepath.Ext(name) == ".yml"; {
		case err != nil:
		case kind == workspace.Dir && nested == "":
			err = scan(files, top, reference, s)
		case name == config.FileName:
			s.findings.Add(finding.New(finding.FluxUnbuildable,
				"Flux reads every YAML file beneath %s, and fails on %s, which is not a Kubernetes object", files.Name(top), files.Name(path)).
				At(files.Name(path), 0).WithFix("list it in .sourceignore"))
		case kind == workspace.Dir || kind == workspace.File && isYAML:
			s.Resources = append(s.Resources, "./"+filepath.ToSlash(reference))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f FluxSettings) applyTo(s *source, files *workspace.Reader, dir string) error {
	s.Namespace = cmp.Or(f.TargetNamespace, s.Namespace)
	s.NamePrefix = cmp.Or(f.NamePrefix, s.NamePrefix)
	s.NameSuffix = cmp.Or(f.NameSuffix, s.NameSuffix)
	if len(f.BuildMetadata) > 0 {
		s.BuildMetadata = f.BuildMetadata
	}
	for _, patch := range f.Patches.Patches {
		s.Patches = append(s.Patches, types.Patch{Patch: patch.Patch, Target: selectorOf(patch.Target)})
	}
	for _, component := range f.Components {
		if filepath.IsAbs(component) || isAddress(component) {
			return f.At.Errorf("the component %s is not a relative path, which Flux refuses", component).WithFix("give its path from spec.path")
		}
		if kind, _, err := files.Stat(filepath.Join(dir, component)); err != nil || kind != workspace.Missing || !f.IgnoreMissingComponents {
			s.Components = append(s.Components, component)
		}
	}
	for _, image := range f.Images {
		f.setImage(s, types.Image{Name: image.Name, NewName: image.NewName, NewTag: image.NewTag, Digest: image.Digest})
	}
	return nil
}

func (f FluxSettings) setImage(s *source, image types.Image) {
	i := slices.IndexFunc(s.Images, func(own types.Image) bool { return own.Name == image.Name })
	if i < 0 {
		s.Images = append(s.Images, image)
		return
	}
	own := s.Images[i]
	merged := own
	merged.NewName = cmp.Or(image.NewName, own.NewName)
	if image.NewTag+image.Digest != "" {
		merged.NewTag = image.NewTag
		merged.Digest = image.Digest
	}
	s.Images[i] = image
	switch {
	case f.MergesImages:
		s.Images[i] = merged
	case !f.ReplacesImages &&
		(merged.NewName != image.NewName || merged.NewTag+merged.Digest != image.NewTag+image.Digest):
		const fix = "give the entry both newName and newTag or digest, or give your version with --flux-version"
		s.findings.Add(
			f.At.Findingf(finding.ImageAmbiguous,
				"spec.images and %s both change %s; Flux 2.8 drops the directory's change, as is shown here, and "+
					"Flux 2.9 keeps it", s.name, image.Name).WithFix(fix),
			f.At.Findingf(finding.NotPortable,
				"the image %s cannot be published, since it depends on the version of Flux", image.Name).
				WithFix(fix))
	}
}

// RemoteBase returns the place of a base in another Git repository, or "".
func (k *Kustomization) RemoteBase() string {
	place := ""
	k.Walk(func(k *Kustomization, _ string) {
		for _, entry := range slices.Concat(k.Resources, k.Components) {
			if entry.Base != nil && isAddress(entry.Reference) {
				place = cmp.Or(place, entry.At.String())
			}
		}
	})
	return place
}

// BeyondFlux returns the steps of a tree that kustomize-controller refuses to run: charts, plugins and ksops.
func (k *Kustomization) BeyondFlux() []Step {
	var steps []Step
	k.Walk(func(k *Kustomization, _ string) {
		for _, step := range k.Steps() {
			switch step.Action.(type) {
			case Chart, Program, Ksops:
				steps = append(steps, step)
			}
		}
	})
	return steps
}

// EncryptedInputs names the encrypted env files and patches of a tree, which Flux decrypts before it builds.
func (k *Kustomization) EncryptedInputs() []string {
	var names []string
	k.Walk(func(k *Kustomization, _ string) {
		for _, step := range k.Steps() {
			switch action := step.Action.(type) {
			case Data:
				for _, reference := range action.Args.EnvSources {
					if file := action.Files[reference]; secret.IsEncrypted(file.Data) {
						names = append(names, file.Name)
					}
				}
			case Patches:
				for _, patch := range action.List {
					if patch.Encrypted != nil {
						names = append(names, patch.Encrypted.Name)
					}
				}
			}
		}
	})
	return names
}
