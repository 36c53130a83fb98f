package kustomize

import (
	"context"
	"fmt"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"gitops-build/internal/finding"
	"gitops-build/internal/render/kustomization"
)

// step is a Step in the place where it runs.
type step struct {
	kustomization.Step
	role kustomization.Role
	// config is the plugin's config, or nil for a field of the kustomization.
	config *object
	// origin is what buildMetadata records of the step, or nil.
	origin *resource.Origin
}

// specs returns the field specs that the step works on.
func (s step) specs(configured types.FsSlice) types.FsSlice {
	if s.IsField {
		return configured
	}
	return s.FieldSpecs
}

// runSteps runs the steps of the kustomization's own fields, and then its plugins of one role.
func (e *evaluator) runSteps(ctx context.Context, a *accumulation, s scope, fields []kustomization.Step, role kustomization.Role) error {
	var steps []step
	for _, field := range fields {
		steps = append(steps, step{Step: field, role: role, origin: s.originOfField(field.Kind)})
	}
	plugins, err := e.pluginSteps(ctx, s, role)
	if err != nil {
		return err
	}
	for _, next := range append(steps, plugins...) {
		switch {
		case ctx.Err() != nil:
			err = ctx.Err()
		case role == kustomization.Generator:
			err = e.runGenerator(ctx, a.objects, s, next)
		case role == kustomization.Validator:
			err = e.runValidator(ctx, a, next)
		default:
			err = e.runTransformer(ctx, a, next)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s scope) originOfField(kind string) *resource.Origin {
	if s.origin == nil {
		return nil
	}
	origin := &resource.Origin{Repo: s.origin.Repo, Ref: s.origin.Ref, ConfiguredIn: filepath.Join(s.origin.Path, filepath.Base(s.Name))}
	origin.ConfiguredBy.APIVersion, origin.ConfiguredBy.Kind = konfig.BuiltinPluginApiVersion, kind
	return origin
}

// pluginSteps gathers plugin configs as objects are gathered, so a base may produce them.
func (e *evaluator) pluginSteps(ctx context.Context, s scope, role kustomization.Role) ([]step, error) {
	if len(s.Plugins[role]) == 0 {
		return nil, nil
	}
	var steps []step
	configs := newAccumulation()
	for _, entry := range s.Plugins[role] {
		if err := e.addEntry(ctx, configs, s, entry); err != nil {
			return nil, err
		}
		added := configs.objects.all()[len(steps):]
		if len(added) == 0 {
			e.report(finding.New(finding.PluginConfigEmpty, "%s lists %s, which configures no plugin, so none runs",
				s.Name, entry.Reference).
				At(entry.At.File, entry.At.Line).WithFix("restore its content, or remove the entry"))
		}
		for i, config := range added {
			next := step{role: role, config: config}
			var err error
			if entry.Base == nil {
				next.Step = entry.Steps[i]
			} else if next.Step, err = s.Configure(ctx, config.Tree, role); err != nil {
				return nil, err
			}
			if next.origin, err = resource.OriginFromCustomPlugin(&config.Resource); err != nil {
				return nil, errAbout(entry.At, config, err)
			}
			steps = append(steps, next)
		}
	}
	return steps, nil
}

func (e *evaluator) runTransformer(ctx context.Context, a *accumulation, s step) error {
	if err := e.transform(ctx, a, s); err != nil || s.origin == nil {
		return err
	}
	// To kustomize, each image is a transformer of its own.
	runs := 1
	if images, ok := s.Action.(kustomization.Images); ok {
		runs = len(images.List)
	}
	for range runs {
		for _, o := range a.objects.all() {
			if err := recordTransformer(o, s.origin); err != nil {
				return errAbout(s.At, o, err)
			}
		}
	}
	return nil
}

// recordTransformer takes a transformer for the origin of an object that has none.
func recordTransformer(o *object, transformer *resource.Origin) error {
	origin, err := o.GetOrigin()
	switch {
	case err != nil:
		return err
	case origin == nil:
		return o.SetOrigin(transformer)
	}
	return o.AddTransformation(transformer)
}

func (e *evaluator) transform(ctx context.Context, a *accumulation, s step) error {
	objects, configured := a.objects, a.fieldSpecs
	switch action := s.Action.(type) {
	case kustomization.Patches:
		return e.applyPatches(objects, action.List)
	case kustomization.Namespace:
		return setNamespace(objects, s.At, action, s.specs(configured.Namespace))
	case kustomization.Affix:
		return addAffixes(objects, s.At, action, s.specs(configured.NamePrefix), s.specs(configured.NameSuffix))
	case kustomization.Labels:
		return e.addLabels(objects, s, action, configured)
	case kustomization.Annotations:
		return addAnnotations(objects, s.At, action.Pairs, s.specs(configured.CommonAnnotations))
	case kustomization.Replicas:
		return setReplicas(objects, s.At, action.Replica, s.specs(configured.Replicas))
	case kustomization.Images:
		return e.setImages(objects, s.At, action.List, s.specs(configured.Images))
	case kustomization.Replacements:
		return e.applyReplacements(objects, action.List)
	case kustomization.ValueAdd:
		return addValue(objects, s.At, action)
	case kustomization.Hash:
		return e.addHashes(objects)
	case kustomization.Program:
		return e.transformByProgram(ctx, objects, s, action)
	}
	return fmt.Errorf("%s: %s is not a transformer", s.At, s.Kind)
}
