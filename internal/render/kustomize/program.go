package kustomize

import (
	"bytes"
	"context"
	"reflect"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/yaml"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/plugin"
	"gitops-build/internal/render/kustomization"
)

// idAnnotation tells a transformer each object's identity, and tells us which object it has renamed.
const idAnnotation = "kustomize.config.k8s.io/id"

// runProgram runs a plugin on a YAML stream, and returns its name and the objects that it printed.
func (e *evaluator) runProgram(ctx context.Context, s step, program kustomization.Program, input []byte) (string, []*object, error) {
	config, err := s.config.Fields()
	if err != nil {
		return "", nil, err
	}
	call := plugin.Call{
		Config: manifest.Print(config), Dir: program.Dir, ArgsFile: program.ArgsFile, Input: input,
		IsGenerator: s.role == kustomization.Generator, IsValidator: s.role == kustomization.Validator,
	}
	name, output, err := e.Plugins.RunPlugin(ctx, call)
	var trees []manifest.Tree
	if err == nil {
		trees, err = manifest.ParseTrees(manifest.Split("the output of "+name, output))
	}
	if err != nil {
		return "", nil, fault.Errorf("%s: %w", s.At.File, err).At(s.At.File, s.At.Line)
	}
	objects := make([]*object, len(trees))
	for i, tree := range trees {
		tree.Origin, tree.Line = name, 0
		objects[i] = e.admit(tree)
	}
	return name, objects, nil
}

// transformByProgram keeps an object's place if the program keeps its identity. Others go to the end.
func (e *evaluator) transformByProgram(ctx context.Context, objects *set, s step, program kustomization.Program) error {
	inputs := objects.all()
	stream, byAnnotation, err := printForProgram(inputs)
	if err != nil {
		return err
	}
	name, outputs, err := e.runProgram(ctx, s, program, stream)
	if err != nil {
		return err
	}
	kept := map[*object]bool{}
	var added []*object
	for _, output := range outputs {
		source := byAnnotation[output.annotation(idAnnotation)]
		put(output.Root, nil, "metadata", "annotations", idAnnotation)
		same := objects.withCurrentID(output.currentID())
		i := slices.IndexFunc(same, func(o *object) bool { return !kept[o] })
		switch {
		case i >= 0:
			kept[same[i]] = true
			output.inherit(same[i])
			same[i].become(output.Tree)
			objects.reindex(same[i])
		case len(same) > 0:
			return s.At.Errorf("%s printed %s twice", name, output).WithFix("make it print each object once")
		default:
			output.inherit(source)
			added = append(added, output)
		}
	}
	for _, o := range inputs {
		if !kept[o] {
			objects.remove(o)
		}
	}
	for _, o := range added {
		if err := objects.add(o); err != nil {
			return err
		}
	}
	return nil
}

// inherit gives a program's output what is known of the object that it was made from, if any.
func (o *object) inherit(source *object) {
	if source != nil {
		o.Origin, o.Line, o.NoPrune, o.FilledNamespace = source.Origin, source.Line, source.NoPrune, source.FilledNamespace
		o.mayRepeat, o.enclosing, o.namespacedBy = source.mayRepeat, source.enclosing, source.namespacedBy
	}
}

// printForProgram also returns the objects by the value of their idAnnotation.
func printForProgram(objects []*object) ([]byte, map[string]*object, error) {
	var stream bytes.Buffer
	byAnnotation := make(map[string]*object, len(objects))
	for i, o := range objects {
		draft, err := o.Draft()
		if err != nil {
			return nil, nil, err
		}
		id, err := yaml.Marshal(o.currentID())
		if err != nil {
			return nil, nil, err
		}
		for key, value := range o.GetAnnotations() {
			draft.Annotate(key, value)
		}
		draft.Annotate(idAnnotation, string(id))
		byAnnotation[string(id)] = o
		if i > 0 {
			stream.WriteString("---\n")
		}
		stream.Write(manifest.Print(draft.Fields))
	}
	return stream.Bytes(), byAnnotation, nil
}

// runValidator runs a transformer that may change nothing but one label.
func (e *evaluator) runValidator(ctx context.Context, a *accumulation, s step) error {
	before, err := snapshot(a.objects)
	if err != nil {
		return err
	}
	if err := e.transform(ctx, a, s); err != nil {
		return err
	}
	after, err := snapshot(a.objects)
	if err == nil && !reflect.DeepEqual(before, after) {
		return s.At.Errorf("this %s is a validator, but changed the objects", s.Kind).WithFix("list it under transformers, or make it print its input unchanged")
	}
	return err
}

// snapshot returns the objects as they would be printed, without a validator's label.
func snapshot(objects *set) ([]string, error) {
	var texts []string
	for _, o := range objects.all() {
		draft, err := finalDraft(o, nil)
		if err != nil {
			return nil, err
		}
		metadata := manifest.GetMap(draft.Fields, "metadata")
		delete(manifest.GetMap(metadata, "labels"), konfig.ValidatedByLabelKey)
		if len(manifest.GetMap(metadata, "labels")) == 0 {
			delete(metadata, "labels")
		}
		texts = append(texts, string(manifest.Print(draft.Fields)))
	}
	return texts, nil
}
