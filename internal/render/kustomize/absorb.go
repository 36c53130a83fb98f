package kustomize

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
)

// absorb adds a generated object, or lets it merge with or replace an earlier one.
func (e *evaluator) absorb(objects *set, o *object, s step) error {
	id, behavior := o.currentID(), o.Behavior()
	refuse := func(cause string) *fault.Error {
		return fault.Errorf("%s: the generated %s/%s %s", s.At.File, id.Kind, id.Name, cause).At(s.At.File, s.At.Line)
	}
	earlier := objects.withAnyID(id)
	if behavior != types.BehaviorMerge && behavior != types.BehaviorReplace {
		// An object that has the identity now is the set's to refuse, since it knows which may repeat.
		isRenamed := func(other *object) bool {
			return !other.mayRepeat && !o.mayRepeat && slices.ContainsFunc(other.previousIDs(), id.Equals) && !id.Equals(other.currentID())
		}
		if _, isChart := s.Action.(kustomization.Chart); !isChart && len(objects.withCurrentID(id)) > 0 || slices.ContainsFunc(earlier, isRenamed) {
			return refuse("exists in " + earlier[0].at().String()).WithFix("rename it, or give the generator behavior: merge or replace")
		}
		return objects.add(o)
	}
	switch len(earlier) {
	case 0:
		return refuse("does not exist; cannot merge or replace").WithFix("remove behavior, or generate the object in a base first, with the same namespace")
	case 1:
	default:
		return refuse("could merge with or replace both " + earlier[0].String() + " and " + earlier[1].String()).WithFix("give the generator the current name and namespace of one")
	}
	old := earlier[0]
	err := o.CopyMergeMetaDataFieldsFrom(&old.Resource)
	if err == nil && behavior == types.BehaviorMerge {
		err = e.mergeData(o, old, s)
		// The object still comes from the base.
		o.Origin, o.Line = old.Origin, old.Line
	}
	if err != nil {
		return errAbout(s.At, old, err)
	}
	o.FilledNamespace, o.NoPrune = old.FilledNamespace, old.NoPrune
	old.become(o.Tree)
	objects.reindex(old)
	return nil
}

// mergeData gives o the data of old that it lacks.
func (e *evaluator) mergeData(o, old *object, s step) error {
	if o.ID().IsCore("Secret") {
		if e.isAsFlux() && !manifest.IsNull(manifest.Child(old.Root, "stringData")) {
			e.reportMisapplied(s.At, o, "move its stringData to data, or to a secretGenerator",
				"Flux's kustomize drops the stringData of %s when a generator merges with it", o)
		} else if err := foldStringData(old); err != nil {
			return err
		}
		e.keepSecretType(o, old, s)
	}
	o.MergeDataMapFrom(&old.Resource)
	o.MergeBinaryDataMapFrom(&old.Resource)
	origin, err := old.GetOrigin()
	if err != nil || origin == nil {
		return err
	}
	return o.SetOrigin(origin)
}

// foldStringData encodes a Secret's stringData into its data, as the API server does.
func foldStringData(secret *object) error {
	stringData := manifest.Child(secret.Root, "stringData")
	if manifest.IsNull(stringData) {
		return nil
	}
	values := map[string]string{}
	err := kyaml.NewRNode(stringData).VisitFields(func(field *kyaml.MapNode) error {
		values[kyaml.GetValue(field.Key)] = kyaml.GetValue(field.Value)
		return kyaml.ErrorIfInvalid(field.Value, kyaml.ScalarNode)
	})
	return cmp.Or(err, secret.LoadMapIntoSecretData(values))
}

// keepSecretType keeps the base's type if the generator that merges states none.
func (e *evaluator) keepSecretType(o, old *object, s step) {
	stated := manifest.ChildText(o.Root, "type")
	if data, ok := s.Action.(kustomization.Data); ok {
		stated = data.Args.Type
	}
	oldType := manifest.ChildText(old.Root, "type")
	if stated != "" || oldType == "" || oldType == "Opaque" {
		return
	}
	e.reportMisapplied(s.At, o, "give the generator type: "+oldType, "kustomize resets the type of %s from %s to Opaque when it merges", o, oldType)
	if !e.AsKustomize {
		put(o.Root, stringNode(oldType), "type")
	}
}
