package kustomize

import (
	"regexp"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/filters/fsslice"
	"sigs.k8s.io/kustomize/api/filters/imagetag"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
)

// setImages finds each object's images once, and hands kustomize's filter only
// those that may match. The filter alone would walk every object for every image.
func (e *evaluator) setImages(objects *set, at kustomization.Position, images []types.Image, specs types.FsSlice) error {
	if e.isAsFlux() {
		specs = slices.DeleteFunc(slices.Clone(specs), func(spec types.FieldSpec) bool {
			return spec.Path == cronJobVolumes
		})
	}
	// An image's name is a regular expression. One that is not valid matches nothing.
	starts := make([]*regexp.Regexp, len(images))
	for i, image := range images {
		starts[i], _ = regexp.Compile("^" + image.Name)
	}
	for _, o := range objects.all() {
		if o.currentID().Kind == "CustomResourceDefinition" {
			continue
		}
		fields, err := imageFields(o, specs)
		if err != nil {
			return errAbout(at, o, err)
		}
		for i, image := range images {
			if err := e.setImage(o, at, image, starts[i], fields); err != nil {
				return errAbout(at, o, err)
			}
		}
	}
	return nil
}

func (e *evaluator) setImage(o *object, at kustomization.Position, image types.Image, start *regexp.Regexp, fields []*yaml.Node) error {
	for i, field := range fields {
		if start == nil || !start.MatchString(field.Value) || e.isAsFlux() && hasOtherDigest(field.Value) {
			continue
		}
		// Kustomize visits most images twice, which shows only in a suffix.
		isRepeat := slices.Contains(fields[:i], field)
		if isRepeat && image.TagSuffix == "" {
			continue
		}
		updated := *field
		holder := kyaml.NewRNode(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{stringNode("image"), &updated}})
		if _, err := (imagetag.Filter{ImageTag: image, FsSlice: types.FsSlice{{Path: "image"}}}).Filter([]*kyaml.RNode{holder}); err != nil {
			return err
		}
		if isRepeat && updated.Value != field.Value {
			e.reportMisapplied(at, o, "use newTag", "kustomize adds the tagSuffix twice to an image of %s", o)
		}
		if !isRepeat || e.AsKustomize {
			*field = updated
		}
	}
	return nil
}

// cronJobVolumes is where kustomize 5.8.1 does not look for images.
const cronJobVolumes = "spec/jobTemplate/spec/template/spec/volumes[]/image/reference"

// hasOtherDigest reports whether an image has a digest that kustomize 5.8.1 does not recognize.
func hasOtherDigest(image string) bool {
	_, digest, hasDigest := strings.Cut(image, "@")
	return hasDigest && !strings.HasPrefix(digest, "sha256:")
}

// imageFields returns the images of all containers, at any depth, and then those that specs name.
func imageFields(o *object, specs types.FsSlice) ([]*yaml.Node, error) {
	var fields []*yaml.Node
	add := func(field *kyaml.RNode) error {
		fields = append(fields, field.YNode())
		return kyaml.ErrorIfInvalid(field, yaml.ScalarNode)
	}
	for _, container := range containers(nil, o.Root) {
		if err := kyaml.ErrorIfInvalid(kyaml.NewRNode(container), yaml.MappingNode); err != nil {
			return nil, err
		}
		if image := manifest.Child(container, "image"); image != nil {
			if err := add(kyaml.NewRNode(image)); err != nil {
				return nil, err
			}
		}
	}
	err := o.PipeE(fsslice.Filter{FsSlice: specs, SetValue: add})
	return fields, err
}

func containers(found []*yaml.Node, node *yaml.Node) []*yaml.Node {
	for i, child := range node.Content {
		found = containers(found, child)
		if node.Kind == yaml.MappingNode && i%2 == 1 && child.Kind == yaml.SequenceNode {
			if key := node.Content[i-1].Value; key == "containers" || key == "initContainers" {
				found = append(found, child.Content...)
			}
		}
	}
	return found
}
