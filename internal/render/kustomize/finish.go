package kustomize

import (
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
)

// Version is the release of kustomize that the linked library belongs to.
const Version = "v5.8.2"

// The annotations of buildMetadata.
const (
	originAnnotation          = "config.kubernetes.io/origin"
	transformationsAnnotation = "alpha.config.kubernetes.io/transformations"
)

// finish does what kustomize does once, at the top of a tree.
func (e *evaluator) finish(a *accumulation) ([]manifest.Draft, error) {
	if err := e.addHashes(a.objects); err != nil {
		return nil, err
	}
	if err := e.resolveReferences(a.objects.all(), a.fieldSpecs.NameReference); err != nil {
		return nil, err
	}
	if err := a.expandVars(); err != nil {
		return nil, err
	}
	if err := dropLocalConfig(a.objects); err != nil {
		return nil, err
	}
	e.judgeDoubts(a.objects)
	e.reportUnhashed(a.objects)
	objects := slices.Clone(a.objects.all())
	e.settleNamespaces(objects)
	var buildMetadata []string
	if !e.keepsOrder {
		buildMetadata = e.top.BuildMetadata
		if err := sortObjects(objects, e.top.SortOptions); err != nil {
			return nil, kustomization.Position{File: e.top.Name}.Errorf("%w", err)
		}
	}
	drafts := make([]manifest.Draft, len(objects))
	for i, o := range objects {
		var err error
		if drafts[i], err = finalDraft(o, buildMetadata); err != nil {
			return nil, err
		}
	}
	return drafts, nil
}

// dropLocalConfig removes the objects that only serve the build, and checks the identities of the rest.
func dropLocalConfig(objects *set) error {
	for _, o := range objects.all() {
		if id := o.currentID(); id.Kind == "" || id.Name == "" && !strings.HasSuffix(id.Kind, "List") {
			return o.at().Errorf("a patch or plugin has left an object without its kind or name").WithFix("correct the step that removes it")
		}
		if local := manifest.Child(o.Root, "metadata", "annotations", konfig.IgnoredByKustomizeAnnotation); local != nil && local.Value != "false" {
			objects.remove(o)
		}
	}
	return objects.checkRenames()
}

// finalDraft returns the object without the annotations that kustomize works with.
// As in kustomize, every other annotation becomes a string.
func finalDraft(o *object, buildMetadata []string) (manifest.Draft, error) {
	annotations := manifest.Map{}
	if written := manifest.Child(o.Root, "metadata", "annotations"); written != nil && written.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(written.Content, 2) {
			annotations[pair[0].Value] = pair[1].Value
		}
	}
	for _, key := range resource.BuildAnnotations {
		delete(annotations, key)
	}
	if !slices.Contains(buildMetadata, types.OriginAnnotations) {
		delete(annotations, originAnnotation)
	}
	if !slices.Contains(buildMetadata, types.TransformerAnnotations) {
		delete(annotations, transformationsAnnotation)
	}
	tree, root := o.Tree, *o.Root
	root.Content = slices.Clone(root.Content)
	tree.Root = &root
	put(tree.Root, nil, "metadata", "annotations")
	draft, err := tree.Draft()
	if err != nil {
		return draft, err
	}
	if len(annotations) > 0 {
		manifest.Put(draft.Fields, annotations, "metadata", "annotations")
	}
	if slices.Contains(buildMetadata, types.ManagedByLabelOption) {
		manifest.Put(draft.Fields, "kustomize-"+Version, "metadata", "labels", konfig.ManagedbyLabelKey)
	}
	return draft, nil
}
