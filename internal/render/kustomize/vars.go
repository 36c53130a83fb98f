package kustomize

import (
	"slices"

	"sigs.k8s.io/kustomize/api/filters/refvar"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"gitops-build/internal/render/kustomization"
)

// variable is an item of vars, bound to the object that gives its value. That value is read last.
type variable struct {
	kustomization.Var
	source *object
}

func (a *accumulation) declareVars(declared []kustomization.Var) error {
	for _, v := range declared {
		wanted := resid.NewResIdWithNamespace(v.ObjRef.Gvk, v.ObjRef.Name, v.ObjRef.Namespace)
		sources := a.objects.named(wanted.Name, func(id resid.ResId) bool {
			return wanted.GvknEquals(id) && (wanted.Namespace == "" || wanted.IsNsEquals(id))
		})
		bound := variable{Var: v}
		if len(sources) > 0 {
			bound.source = sources[0]
		}
		if !areCopies(sources) {
			return v.At.Errorf("the var %s could mean both %s and %s", v.Name, sources[0], sources[1]).WithFix("give its objref a namespace")
		}
		if err := a.addVars(bound); err != nil {
			return err
		}
	}
	return nil
}

func (a *accumulation) addVars(vars ...variable) error {
	for _, v := range vars {
		if i := slices.IndexFunc(a.vars, func(known variable) bool { return known.Name == v.Name }); i >= 0 {
			return v.At.Errorf("the var %s is already declared in %s", v.Name, a.vars[i].At).WithFix("rename one; a base with vars can be used only once in a build")
		}
		a.vars = append(a.vars, v)
	}
	return nil
}

func (a *accumulation) expandVars() error {
	if len(a.vars) == 0 {
		return nil
	}
	values := map[string]any{}
	for _, v := range a.vars {
		if v.source == nil || v.source.removed {
			return v.At.Errorf("the var %s names %s/%s, which is not among the objects", v.Name, v.ObjRef.Kind, v.ObjRef.Name).
				WithFix("correct the apiVersion, kind and name in its objref")
		}
		v.source.Open(v.FieldRef.FieldPath)
		value, err := v.source.GetFieldValue(v.FieldRef.FieldPath)
		if err != nil {
			return v.At.Errorf("the var %s names %s, which %s does not have", v.Name, v.FieldRef.FieldPath, v.source).WithFix("correct its fieldref")
		}
		values[v.Name] = value
	}
	mapping := refvar.MakePrimitiveReplacer(map[string]int{}, values)
	for _, o := range a.objects.all() {
		for _, spec := range specsFor(o.currentID(), a.fieldSpecs.VarReference) {
			if err := o.apply(refvar.Filter{MappingFunc: mapping, FieldSpec: spec}, spec); err != nil {
				return errAbout(o.at(), o, err)
			}
		}
		a.objects.reindex(o)
	}
	return nil
}
