// Package resourceset renders the templates of a ResourceSet, as the Flux Operator's manual describes.
package resourceset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// Render returns the objects of a ResourceSet, with the labels and annotations that the operator adds.
// providers holds what its inputsFrom selects, sorted by name.
func Render(ctx context.Context, resourceSet manifest.Map, providers []Provider) ([]manifest.Map, error) {
	spec := manifest.GetMap(resourceSet, "spec")
	inputs, err := combine(resourceSet, providers)
	if err != nil {
		return nil, err
	}
	steps := manifest.GetMaps(spec, "steps")
	if len(steps) > 0 && (spec["resources"] != nil || spec["resourcesTemplate"] != nil) {
		return nil, fault.Errorf("it has steps beside resources or resourcesTemplate").WithFix("move those into a step")
	}
	if len(steps) == 0 {
		steps = []manifest.Map{spec}
	}
	var all []manifest.Map
	stepOf := map[manifest.ID]int{}
	for i, step := range steps {
		objects, err := renderStep(ctx, step, inputs)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			id := manifest.IDOf(object)
			first, isRepeat := stepOf[id]
			if isRepeat && first != i {
				return nil, fault.Errorf("%s is in both the steps %v and %v", id, steps[first]["name"], step["name"]).
					WithFix("keep it in one of them")
			}
			// Within a step, the first copy wins. Each set of inputs may repeat an object that they share.
			if !isRepeat {
				stepOf[id] = i
				addMetadata(object, resourceSet)
				all = append(all, object)
			}
		}
	}
	return all, nil
}

// Parse fails if one of the templates of a ResourceSet is wrong whatever its inputs are.
func Parse(ctx context.Context, resourceSet manifest.Map) error {
	spec := manifest.GetMap(resourceSet, "spec")
	for _, step := range append(manifest.GetMaps(spec, "steps"), spec) {
		if _, err := renderStep(ctx, step, nil); err != nil {
			return err
		}
	}
	return nil
}

// renderStep renders each item of resources for all inputs, and then resourcesTemplate.
func renderStep(ctx context.Context, step manifest.Map, inputs []manifest.Map) ([]manifest.Map, error) {
	var all []manifest.Map
	hasInputs := len(inputs) != 1 || inputs[0] != nil
	for i, item := range manifest.GetList(step, "resources") {
		// The item is printed again, so its own quotes are lost.
		text, err := yaml.Marshal(item)
		if err != nil {
			return nil, err
		}
		objects, err := execute(ctx, nameIn(step, fmt.Sprintf("resources[%d]", i)), string(text), inputs)
		if err != nil {
			return nil, err
		}
		if hasInputs {
			objects = slices.DeleteFunc(objects, isDisabled)
		}
		all = append(all, objects...)
	}
	text := manifest.GetString(step, "resourcesTemplate")
	objects, err := execute(ctx, nameIn(step, "resourcesTemplate"), text, inputs)
	return append(all, slices.DeleteFunc(objects, isDisabled)...), err
}

func nameIn(step manifest.Map, field string) string {
	if name := manifest.GetString(step, "name"); name != "" {
		return field + " of the step " + name
	}
	return field
}

func isDisabled(object manifest.Map) bool {
	return strings.EqualFold(manifest.Draft{Fields: object}.Annotation(manifest.OperatorPrefix+"reconcile"), "disabled")
}

func addMetadata(object, resourceSet manifest.Map) {
	owner := manifest.IDOf(resourceSet)
	manifest.Put(object, owner.Name, "metadata", "labels", manifest.ResourceSetNameLabel)
	manifest.Put(object, owner.Namespace, "metadata", "labels", manifest.ResourceSetNamespaceLabel)
	for _, field := range []string{"labels", "annotations"} {
		for key, value := range manifest.GetMap(resourceSet, "spec", "commonMetadata", field) {
			manifest.Put(object, value, "metadata", field, key)
		}
	}
}
