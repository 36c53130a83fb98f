package check

import (
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/verify"
)

func init() { register("immutable", Changes, immutableFields, finding.ImmutableChanged) }

// immutableFields reports each change that the cluster refuses to make in place.
func immutableFields(p *Pass) error {
	if !slices.ContainsFunc(p.Comparison.Dangers, func(d verify.Danger) bool { return d.Kind == verify.Immutable }) {
		return nil
	}
	objects := map[manifest.ID]manifest.Object{}
	for _, object := range p.After.Objects {
		// A Comparison has masked names.
		objects[p.After.Mask.ID(object.ID)] = object
	}
	for _, danger := range p.Comparison.Dangers {
		object := objects[danger.ID]
		if danger.Kind != verify.Immutable || !p.After.IsUpdatedInPlace(object) {
			continue
		}
		f := finding.New(finding.ImmutableChanged, "%s %s, so Flux would stop at it", danger.ID, danger.Message).
			On(object).About(danger.ID).In(danger.Field).
			WithFix("rename the object, or let Flux delete and recreate it with the annotation " +
				"kustomize.toolkit.fluxcd.io/force: enabled")
		switch {
		case object.ID.IsCore("PersistentVolumeClaim"):
			// Recreating a claim would delete its data.
			f = f.WithFix("keep the value that it had, or add another claim and copy the data to it")
		case p.After.IsInstalledByHelm(object):
			f = f.WithFix("keep the value that it had, or have the chart give the object another name")
		}
		// A variable that is known on one side only may have the same value on both.
		wasUnknown := hasPlaceholderIn(p.Before, object.ID, danger.Field)
		f.IsUncertain = wasUnknown != hasPlaceholderIn(p.After, object.ID, danger.Field)
		p.Report(f)
	}
	return nil
}

func hasPlaceholderIn(x *cluster.Index, id manifest.ID, field string) bool {
	return slices.ContainsFunc(x.GapsOf(cluster.UnknownVariable), func(gap cluster.Gap) bool {
		return gap.Object == id && strings.HasPrefix(gap.Path.Shape()+".", field+".")
	})
}
