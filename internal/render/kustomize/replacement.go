package kustomize

import (
	"cmp"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/filters/replacement"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/utils"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
)

// applyReplacements selects sources and targets through the index, and lets kustomize's filter write each value.
func (e *evaluator) applyReplacements(objects *set, replacements []kustomization.Replacement) error {
	for _, r := range replacements {
		if r.IsInLaterDocument {
			e.reportDamage(r.At.Findingf(finding.PatchMisapplied,
				"kustomize skips this replacement, as it reads only a file's first YAML document").
				Because(r.At.File).WithFix("join the documents into one list"))
			if e.AsKustomize {
				continue
			}
		}
		if (r.Source == nil) == (r.SourceValue == nil) || r.Targets == nil {
			return r.At.Errorf("a replacement needs targets, and exactly one of source and sourceValue").WithFix("add what it lacks")
		}
		value, err := e.sourceValue(objects, r)
		if err != nil {
			return r.At.Errorf("the source of a replacement: %w", err)
		}
		if sizeOf(value) > maxCopySize {
			return r.At.Errorf("a replacement copies more than the limit of 3 MiB").
				WithFix("check that it does not copy a field into itself")
		}
		for _, target := range r.Targets {
			selected, err := selectForReplacement(objects, target)
			if err != nil {
				return r.At.Errorf("a target of a replacement: %w", err)
			}
			for _, o := range selected {
				if err := e.replaceIn(o, r.At, *target, value); err != nil {
					return errAbout(r.At, o, err)
				}
				objects.reindex(o)
			}
		}
	}
	return nil
}

func (e *evaluator) sourceValue(objects *set, r kustomization.Replacement) (*yaml.Node, error) {
	if r.SourceValue != nil {
		return kyaml.NewScalarRNode(*r.SourceValue).YNode(), nil
	}
	candidates := objects.all()
	if r.Source.Name != "" {
		candidates = objects.byName[r.Source.Name]
	}
	sources := filter(candidates, func(o *object) bool {
		return o.hasID(func(id resid.ResId) bool { return asWritten(id).IsSelectedBy(r.Source.ResId) })
	})
	switch {
	case len(sources) == 0:
		return nil, fault.Errorf("no object matches %s", tidy(fault.Errorf("%s", r.Source.ResId))).WithFix("correct the source's kind, name or namespace")
	case !areCopies(sources):
		return nil, fault.Errorf("both %s and %s match", sources[0], sources[1]).WithFix("give the source a kind, name and namespace that only one has")
	}
	source, path := sources[0], cmp.Or(r.Source.FieldPath, types.DefaultReplacementFieldPath)
	source.Open(path)
	value, err := source.Pipe(kyaml.Lookup(utils.SmarterPathSplitter(path, ".")...))
	if err != nil || value.IsNilOrEmpty() {
		return nil, fault.Errorf("%s has no value at %s", source, path).WithFix("correct fieldPath")
	}
	options := r.Source.Options
	if options == nil || options.Delimiter == "" {
		return e.withoutHistory(value.YNode(), source, r.At), nil
	}
	part := *value.YNode()
	parts := strings.Split(part.Value, options.Delimiter)
	if part.Kind != yaml.ScalarNode || options.Index < 0 || options.Index >= len(parts) {
		return nil, fault.Errorf("%s of %s has no part %d when it is split at %q", path, source, options.Index, options.Delimiter).WithFix("correct options.index, which counts from 0")
	}
	e.Secrets.Follow(part.Value, parts, func(text any) any { return strings.Split(text.(string), options.Delimiter) })
	part.Value = parts[options.Index]
	return &part, nil
}

// withoutHistory keeps the annotations that kustomize works with from being copied along with a source's own.
func (e *evaluator) withoutHistory(value *yaml.Node, source *object, at kustomization.Position) *yaml.Node {
	internal := history(source.Root)
	if len(internal) == 0 || value != manifest.Child(source.Root, "metadata", "annotations") {
		return value
	}
	e.reportMisapplied(at, source, "copy each annotation by its key", "kustomize copies its own internal annotations along with those of %s", source)
	if e.AsKustomize {
		return value
	}
	value = manifest.CloneNode(value)
	for key := range internal {
		put(value, nil, key)
	}
	return value
}

// asWritten forgets that an ID is cluster-scoped, since replacements go by the namespace that an object states.
func asWritten(id resid.ResId) resid.ResId {
	id.Gvk = resid.Gvk{Group: id.Group, Version: id.Version, Kind: id.Kind}
	return id
}

// selectForReplacement differs from a patch's target: any one ID that the object has had must match as a whole.
func selectForReplacement(objects *set, target *types.TargetSelector) ([]*object, error) {
	if target == nil || target.Select == nil || slices.Contains(target.Reject, nil) {
		return nil, fault.Errorf("it has no select, or an empty item").WithFix("say which objects to change")
	}
	selectors := make([]*selector, 1+len(target.Reject))
	for i, written := range append([]*types.Selector{target.Select}, target.Reject...) {
		var err error
		if selectors[i], err = compileSelector(*written); err != nil {
			return nil, err
		}
	}
	selects := selectors[0]
	return filter(selects.candidates(objects), func(o *object) bool {
		if !o.hasID(selects.matchesID) || !selects.matchesMetadata(o) {
			return false
		}
		// The ID of a reject and its selectors each reject on their own.
		for i, rejects := range selectors[1:] {
			written := target.Reject[i]
			if written.ResId != (resid.ResId{}) && o.hasID(rejects.matchesID) || written.LabelSelector+written.AnnotationSelector != "" && rejects.matchesMetadata(o) {
				return false
			}
		}
		return true
	}), nil
}

func (s *selector) matchesID(id resid.ResId) bool {
	return s.matchesType(id) && s.name.matches(id.Name) && s.namespace.matches(id.Namespace)
}

// carrier is the type of the object that hands the filter a value that is already chosen.
var carrier = resid.ResId{Gvk: resid.Gvk{Kind: "gitops-build-replacement-value"}}

func (e *evaluator) replaceIn(o *object, at kustomization.Position, target types.TargetSelector, value *yaml.Node) error {
	o.Open(target.FieldPaths...)
	var hits []hit
	for _, path := range target.FieldPaths {
		hits = append(hits, accidentalHits(o, path)...)
	}
	holder := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{stringNode("kind"), stringNode(carrier.Kind), stringNode("value"), value}}
	target.Select, target.Reject = &types.Selector{}, []*types.Selector{{ResId: carrier}}
	if e.isAsFlux() {
		e.reportIgnoredDelimiter(o, at, target)
	}
	write := replacement.Filter{Replacements: []types.Replacement{{
		Source: &types.SourceSelector{ResId: carrier, FieldPath: "value"}, Targets: []*types.TargetSelector{&target},
	}}}
	if _, err := write.Filter([]*kyaml.RNode{kyaml.NewRNode(holder), &o.RNode}); err != nil {
		return fault.Errorf("%w", err).WithFix("correct the replacement's fieldPaths, or set options.create")
	}
	e.noteOvermatches(o, at, target, value.Value, hits)
	if target.Options != nil && target.Options.Create {
		e.keepCreatedStrings(o, at)
	}
	return nil
}

// reportIgnoredDelimiter reports a replacement of one part of a field that lies in JSON or YAML within a text.
func (e *evaluator) reportIgnoredDelimiter(o *object, at kustomization.Position, target types.TargetSelector) {
	if target.Options == nil || target.Options.Delimiter == "" {
		return
	}
	for _, fieldPath := range target.FieldPaths {
		steps := utils.SmarterPathSplitter(fieldPath, ".")
		for i := 1; i < len(steps); i++ {
			field, _ := o.Pipe(kyaml.Lookup(steps[:i]...)) // The filter reports a path that is not valid.
			if field != nil && field.YNode().Kind == yaml.ScalarNode && field.YNode().Value != "" {
				e.report(at.Findingf(finding.FluxUnbuildable, "Flux's kustomize ignores the delimiter within a text, "+
					"and replaces all of %s in %s", fieldPath, o).WithFix("replace the whole field"))
			}
		}
	}
}

// keepCreatedStrings gives a type to the fields that a replacement has created.
// Kustomize gives them none, so "10" would become a number where the API server wants a string.
func (e *evaluator) keepCreatedStrings(o *object, at kustomization.Position) {
	e.schemas.TextFields(o.Root, func(path manifest.Path, node *yaml.Node) {
		if node.Tag != "" || node.Style != 0 || node.ShortTag() == kyaml.NodeTagString {
			return
		}
		if !isAnnotation(path) {
			e.reportMisapplied(at, o, "give the object the field, with a quoted placeholder", "kustomize does not keep the value that a replacement writes to %s of %s a string", path, o)
		}
		if !e.AsKustomize {
			node.Tag = kyaml.NodeTagString
		}
	})
}

// sizeOf is about the length of a value in JSON.
func sizeOf(value *yaml.Node) int {
	size := len(value.Value) + len(`"",`)
	for _, child := range value.Content {
		size += sizeOf(child)
	}
	return size
}
