package kustomize

import (
	"slices"

	"sigs.k8s.io/kustomize/api/filters/namespace"
	"sigs.k8s.io/kustomize/api/filters/prefix"
	"sigs.k8s.io/kustomize/api/filters/suffix"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"gitops-build/internal/render/kustomization"
)

// apply runs one of kustomize's filters on the fields that specs name.
func (o *object) apply(filter kio.Filter, specs ...types.FieldSpec) error {
	for _, spec := range specs {
		o.Open(spec.Path)
	}
	return o.ApplyFilter(filter)
}

// specsFor returns the field specs for an object's type, which spares the filters a look at each.
func specsFor(id resid.ResId, specs types.FsSlice) types.FsSlice {
	var selected types.FsSlice
	for i := range specs {
		if id.IsSelected(&specs[i].Gvk) {
			selected = append(selected, specs[i])
		}
	}
	return selected
}

func setNamespace(objects *set, at kustomization.Position, action kustomization.Namespace, specs types.FsSlice) error {
	if action.Name == "" {
		return nil
	}
	for _, o := range objects.all() {
		if o.annotation(konfig.HelmGeneratedAnnotation) == "true" {
			continue
		}
		before, own := o.currentID(), specsFor(o.currentID(), specs)
		o.StorePreviousId()
		filter := namespace.Filter{Namespace: action.Name, FsSlice: own, UnsetOnly: action.UnsetOnly, SetRoleBindingSubjects: action.Subjects}
		if err := o.apply(filter, own...); err != nil {
			return errAbout(at, o, err)
		}
		objects.reindex(o)
		if o.currentID().Namespace != before.Namespace {
			o.namespacedBy = &at
		}
	}
	if err := objects.checkRenames(); err != nil {
		return at.Errorf("in the namespace %q, %w", action.Name, err)
	}
	return nil
}

// keepsName lists the kinds whose names have a meaning, and so get no prefix or suffix.
var keepsName = []resid.Gvk{{Kind: "CustomResourceDefinition"}, {Group: "apiregistration.k8s.io", Kind: "APIService"}, {Kind: "Namespace"}}

func addAffixes(objects *set, at kustomization.Position, affix kustomization.Affix, prefixSpecs, suffixSpecs types.FsSlice) error {
	for _, o := range objects.all() {
		id := o.originalID()
		if slices.ContainsFunc(keepsName, func(kind resid.Gvk) bool { return id.IsSelected(&kind) }) {
			continue
		}
		err := o.addAffix(affix.Prefix, specsFor(id, prefixSpecs), o.AddNamePrefix, func(spec types.FieldSpec) kio.Filter {
			return prefix.Filter{Prefix: affix.Prefix, FieldSpec: spec}
		})
		if err == nil {
			err = o.addAffix(affix.Suffix, specsFor(id, suffixSpecs), o.AddNameSuffix, func(spec types.FieldSpec) kio.Filter {
				return suffix.Filter{Suffix: affix.Suffix, FieldSpec: spec}
			})
		}
		if err != nil {
			return errAbout(at, o, err)
		}
		objects.reindex(o)
	}
	return nil
}

func (o *object) addAffix(affix string, specs types.FsSlice, record func(string), filterFor func(types.FieldSpec) kio.Filter) error {
	if affix == "" {
		return nil
	}
	for _, spec := range specs {
		if spec.Path == types.MetadataNamePath {
			record(affix)
			o.StorePreviousId()
		}
		if err := o.apply(filterFor(spec), spec); err != nil {
			return err
		}
	}
	return nil
}

// addHashes adds a hash of its content to the name of each generated object.
func (e *evaluator) addHashes(objects *set) error {
	for _, o := range objects.all() {
		if !o.needsHash() {
			continue
		}
		o.Open("")
		hash, err := o.Hash(library.GetResourceFactory().Hasher())
		if err == nil {
			e.Secrets.NoteRandom(hash)
			o.StorePreviousId()
			err = o.SetName(o.GetName() + "-" + hash)
		}
		if err != nil {
			return errAbout(o.at(), o, err)
		}
		objects.reindex(o)
	}
	return nil
}

func (o *object) needsHash() bool { return o.annotation(internalPrefix+"needsHashSuffix") == "enabled" }
