package kustomize

import (
	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
)

// applyStrategic applies a strategic merge patch with kustomize's filter, and
// holds the outcome to the right result. That one check finds every way in which
// the filter loses or misapplies part of a patch.
func (e *evaluator) applyStrategic(objects *set, o *object, p *kustomization.Patch, part manifest.Tree) error {
	patch := newObject(part.Clone())
	patch.Open("")
	e.redact(patch.Tree)
	e.keepDates(patch.Tree, false)
	if e.ownsSchema && manifest.Child(patch.Root, "spec", "versions") != nil {
		o.Open("")
	}
	rename := p.Options.AllowNameChange || patch.NameChangeAllowed()
	rekind := p.Options.AllowKindChange || patch.KindChangeAllowed()
	id := o.CurId()
	if rename || rekind {
		o.StorePreviousId()
	}
	// The patch's own apiVersion says nothing once its target is found.
	if id.ApiVersion() != "" {
		put(patch.Root, stringNode(id.ApiVersion()), "apiVersion")
	}
	before, written := manifest.CloneNode(o.Root), manifest.CloneNode(patch.Root)
	want, noResult := e.schemas.Merge(before, written)
	if noResult != nil && !e.AsKustomize {
		return p.At.Errorf("%s cannot be applied to %s: %w", p.Name, o, noResult)
	}
	got, err := mergeAsKustomize(o, patch, p.Target != nil || p.IsLegacy)
	if err != nil {
		return p.At.Errorf("%s cannot be applied to %s (%s): %s", p.Name, o, o.at(), tidy(err)).
			WithFix("give each field of the patch the shape that it has in the object: a mapping, a list or a single value")
	}
	restoreIdentity(got, id, rename, rekind)
	restoreIdentity(want, id, rename, rekind)
	copyHistory(want, got)

	e.schemas.DropBlanks(want, got)

	result := got
	if noResult != nil {
		e.reportMisapplied(p.At, o, fault.Fix(noResult), "kustomize misapplies %s to %s: %s", p.Name, o, noResult)
	} else if differences := e.schemas.Differences(want, got); len(differences) > 0 {
		e.reportDifferences(o, p, differences, want, got)
		if !e.AsKustomize {
			result = want
		}
	}
	if result == nil {
		objects.remove(o)
		return nil
	}
	for _, reordering := range e.schemas.Reordered(before, written, result) {
		e.reportReordering(o, p, reordering)
	}
	o.setRoot(result)
	objects.reindex(o)
	return nil
}

// mergeAsKustomize changes both arguments, and returns the root of the result, or nil if the object is deleted.
func mergeAsKustomize(o, patch *object, isTargeted bool) (*yaml.Node, error) {
	if isTargeted {
		// Kustomize rebuilds the labels and annotations of such a patch, with every value as a string.
		if err := patch.CopyMergeMetaDataFieldsFrom(&patch.Resource); err != nil {
			return nil, err
		}
	}
	merged, err := patchstrategicmerge.Filter{Patch: &patch.RNode}.Filter([]*kyaml.RNode{&o.RNode})
	if err != nil || len(merged) == 0 {
		return nil, err
	}
	// Kustomize drops the filter's result and keeps the object, which the filter has changed in place.
	return o.Root, nil
}

// restoreIdentity undoes what a patch has done to the kind, name and namespace, unless its options allow it.
func restoreIdentity(root *yaml.Node, id resid.ResId, mayRename, mayRekind bool) {
	restore := func(value string, keys ...string) {
		switch {
		case root == nil || manifest.ChildText(root, keys...) == value && value != "":
		case value == "":
			put(root, nil, keys...)
		default:
			put(root, stringNode(value), keys...)
		}
	}
	if !mayRekind {
		restore(id.Kind, "kind")
	}
	if !mayRename {
		restore(id.Name, "metadata", "name")
	}
	restore(id.Namespace, "metadata", "namespace")
}

// copyHistory gives to the annotations that kustomize has kept in from. Either may be nil.
func copyHistory(to, from *yaml.Node) {
	if to == nil {
		return
	}
	known := history(to)
	for key, value := range history(from) {
		if known[key] != value {
			put(to, stringNode(value), "metadata", "annotations", key)
		}
	}
}
