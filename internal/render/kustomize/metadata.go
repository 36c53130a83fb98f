package kustomize

import (
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/filters/annotations"
	"sigs.k8s.io/kustomize/api/filters/labels"
	"sigs.k8s.io/kustomize/api/types"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
)

func (e *evaluator) addLabels(objects *set, s step, action kustomization.Labels, configured *fieldSpecs) error {
	if e.ForFlux {
		action.IncludeVolumeClaimTemplates = action.IncludeTemplates
	}
	specs := s.FieldSpecs
	if s.IsField {
		var err error
		if specs, err = configured.forLabels(action); err != nil {
			return s.At.Errorf("%w", err)
		}
	}
	if len(action.Pairs) == 0 {
		return nil
	}
	for _, o := range objects.all() {
		own, lackedSelector := specsFor(o.currentID(), specs), isServiceWithoutSelector(o)
		if err := o.apply(labels.Filter{Labels: action.Pairs, FsSlice: own}, own...); err != nil {
			return errAbout(s.At, o, err)
		}
		if lackedSelector && !isServiceWithoutSelector(o) {
			e.reportAddedSelector(o, s.At)
		}
		if action.IncludeTemplates && !action.StatesVolumeClaims && claimsLackLabels(o, action.Pairs) {
			e.warn(finding.VolumeClaimLabels, s.At, o,
				"if kustomize 5.8.1 or Flux built the StatefulSet that runs now, "+
					"add includeVolumeClaimTemplates: true; "+
					"else add includeVolumeClaimTemplates: false; but add neither if Flux still builds this directory",
				"includeTemplates does not label the volumeClaimTemplates of %s, as kustomize 5.8.1 did, and that field is immutable", o)
		}
	}
	return nil
}

// forLabels returns the field specs for an item of labels, or for commonLabels.
func (f *fieldSpecs) forLabels(action kustomization.Labels) (types.FsSlice, error) {
	if action.IsCommon {
		return f.CommonLabels, nil
	}
	if action.IncludeSelectors {
		return mergeSpecs(action.FieldSpecs, f.Labels, f.CommonLabels)
	}
	lists := []types.FsSlice{f.Labels}
	if action.IncludeTemplates {
		lists = append(lists, f.TemplateLabels)
	}
	if action.IncludeVolumeClaimTemplates {
		lists = append(lists, f.VolumeClaimTemplateLabels)
	}
	return mergeSpecs(action.FieldSpecs, append(lists, types.FsSlice{{Path: "metadata/labels", CreateIfNotPresent: true}})...)
}

// isServiceWithoutSelector leaves out ExternalName Services, whose selector has no effect.
func isServiceWithoutSelector(o *object) bool {
	if id := o.currentID(); id.Kind != "Service" || id.Group != "" || strings.EqualFold(manifest.ChildText(o.Root, "spec", "type"), "ExternalName") {
		return false
	}
	return !hasSelector(o)
}

func claimsLackLabels(o *object, pairs map[string]string) bool {
	claims := manifest.Child(o.Root, "spec", "volumeClaimTemplates")
	if id := o.currentID(); id.Kind != "StatefulSet" || id.Group != "apps" || claims == nil {
		return false
	}
	for _, claim := range claims.Content {
		lacks := func(key string) bool { return manifest.ChildText(claim, "metadata", "labels", key) != pairs[key] }
		if slices.ContainsFunc(slices.Collect(maps.Keys(pairs)), lacks) {
			return true
		}
	}
	return false
}

func addAnnotations(objects *set, at kustomization.Position, pairs map[string]string, specs types.FsSlice) error {
	for _, o := range objects.all() {
		own := specsFor(o.currentID(), specs)
		if err := o.apply(annotations.Filter{Annotations: pairs, FsSlice: own}, own...); err != nil {
			return errAbout(at, o, err)
		}
	}
	return nil
}
