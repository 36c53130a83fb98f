package kustomize

import (
	"cmp"
	"context"

	"sigs.k8s.io/kustomize/api/resource"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
)

// accumulation is what a kustomization hands to the one above it, and what a Component works on.
type accumulation struct {
	objects *set
	// fieldSpecs is nil until the first kustomization has added its own.
	fieldSpecs *fieldSpecs
	vars       []variable
}

func newAccumulation() *accumulation { return &accumulation{objects: newSet()} }

// scope is a kustomization, with what it inherits from those above it.
type scope struct {
	*kustomization.Kustomization
	// chartNamespace is the nearest namespace at or above the kustomization.
	chartNamespace string
	// outermost is the kustomization whose namespace plain objects end up in, or nil.
	outermost *kustomization.Kustomization
	// origin is the kustomization's place as buildMetadata gives it, or nil without that.
	origin *resource.Origin
}

func (s scope) enter(k *kustomization.Kustomization) scope {
	s.Kustomization = k
	s.chartNamespace = cmp.Or(k.Namespace, s.chartNamespace)
	if s.outermost == nil && k.Namespace != "" {
		s.outermost = k
	}
	return s
}

func (s scope) enterBase(entry kustomization.Entry) scope {
	if s.origin != nil {
		s.origin = s.origin.Append(entry.Reference)
	}
	return s.enter(entry.Base)
}

// accumulate evaluates one kustomization into a, in kustomize's order.
func (e *evaluator) accumulate(ctx context.Context, a *accumulation, s scope) error {
	if err := cmp.Or(ctx.Err(), e.useOpenAPI(s.OpenAPI)); err != nil {
		return err
	}
	e.report(s.Findings...)
	for _, entry := range s.Resources {
		if err := e.addEntry(ctx, a, s, entry); err != nil {
			return err
		}
	}
	if err := a.addConfigurations(s.Kustomization); err != nil {
		return err
	}
	if err := e.runSteps(ctx, a, s, s.Generators, kustomization.Generator); err != nil {
		return err
	}
	for _, entry := range s.Components {
		if err := e.accumulate(ctx, a, s.enterBase(entry)); err != nil {
			return err
		}
		if err := a.objects.checkRenames(); err != nil {
			return err
		}
	}
	if err := e.runSteps(ctx, a, s, s.Transformers, kustomization.Transformer); err != nil {
		return err
	}
	if err := e.runSteps(ctx, a, s, nil, kustomization.Validator); err != nil {
		return err
	}
	return a.declareVars(s.Vars)
}

// addEntry adds the objects of a file or a base.
func (e *evaluator) addEntry(ctx context.Context, a *accumulation, s scope, entry kustomization.Entry) error {
	if entry.Base == nil {
		return e.addFile(a.objects, s, entry)
	}
	base := newAccumulation()
	if err := e.accumulate(ctx, base, s.enterBase(entry)); err != nil {
		return err
	}
	for _, o := range base.objects.all() {
		if err := a.objects.add(o); err != nil {
			return err
		}
	}
	var err error
	if a.fieldSpecs, err = a.fieldSpecs.merge(base.fieldSpecs); err != nil {
		return entry.At.Errorf("%w", err)
	}
	return a.addVars(base.vars...)
}

func (e *evaluator) addFile(objects *set, s scope, entry kustomization.Entry) error {
	trees, err := entry.File.Objects()
	if err != nil {
		return err
	}
	hookNames := manifest.HookNames{}
	for _, tree := range trees {
		o := e.admit(tree.Clone())
		if err := e.ensureName(o, hookNames); err != nil {
			return err
		}
		if s.origin != nil {
			if err := o.SetOrigin(s.origin.Append(entry.Reference)); err != nil {
				return errAbout(entry.At, o, err)
			}
		}
		if err := objects.add(o); err != nil {
			return err
		}
	}
	return nil
}

// ensureName names a hook that has only a generateName, and refuses any other object without a name.
func (e *evaluator) ensureName(o *object, hookNames manifest.HookNames) error {
	switch {
	case o.GetName() != "" || o.currentID().Name == "":
		return nil
	case e.AsKustomize || !o.isHook():
		return o.at().Errorf("%s has only a generateName, which kustomize and Flux cannot use", o).WithFix("give it a metadata.name")
	}
	put(o.Root, stringNode(hookNames.Next(o.ID())), "metadata", "name")
	put(o.Root, nil, "metadata", "generateName")
	o.readIDs()
	return nil
}
