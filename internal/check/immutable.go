package check

import (
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/kubeupdate"
	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
	"gitops-build/internal/verify"
)

func init() {
	register("immutable", Changes, immutableFields, finding.ImmutableChanged, finding.DangerousRemoval)
}

// immutableFields reports each change that the cluster refuses to make in place, unless Flux gets round that safely.
func immutableFields(p *Pass) error {
	isOther := func(danger verify.Danger) bool { return danger.Kind != verify.Immutable }
	dangers := slices.DeleteFunc(slices.Clone(p.Comparison.Dangers), isOther)
	if len(dangers) == 0 {
		return nil
	}
	mask := p.Mask()
	objects := map[manifest.ID]manifest.Object{}
	for _, object := range p.After.Objects {
		// A Comparison has masked names.
		objects[mask.ID(object.ID)] = object
	}
	for _, danger := range dangers {
		object := objects[danger.ID]
		f := refusedUpdate(p.After, object, danger.Refusal).On(object).About(danger.ID).In(danger.Field)
		// A variable that is known on one side only may have the same value on both.
		wasUnknown := hasPlaceholderIn(p.Before, object.ID, danger.Field)
		f.IsUncertain = wasUnknown != hasPlaceholderIn(p.After, object.ID, danger.Field) || deletesItself(object)
		p.Report(f)
	}
	return nil
}

// refusedUpdate says what comes of a change that the API server finds invalid.
func refusedUpdate(x *cluster.Index, object manifest.Object, refusal kubeupdate.Refusal) finding.Finding {
	const replace = "keep the value that it had, or add another object and move the data to it"
	lost := reconcile.LossOf(object)
	f := finding.New(finding.ImmutableChanged, "%s %s, so Flux would stop at it", object.ID, refusal.Text)
	isByHelm := x.IsInstalledByHelm(object)
	switch {
	// A release that Helm 3 has installed is patched by the client, which removes the default.
	case isByHelm && refusal.NeedsServerSideApply:
		return f.As(finding.Off)
	case !isByHelm && cluster.IsOnlyCreated(object), x.Recreates(object) && lost == "":
		return f.As(finding.Off)
	case x.Recreates(object):
		return finding.New(finding.DangerousRemoval, "%s %s, so it is recreated, which deletes %s",
			object.ID, refusal.Text, lost).WithFix(replace)
	case refusal.Fix != "":
		return f.WithFix("%s", refusal.Fix)
	case lost != "":
		return f.WithFix(replace)
	case isByHelm:
		return f.WithFix("keep the value that it had, or have the chart give the object another name")
	case object.ID.Kind == "StorageClass":
		return f.WithFix("let Flux recreate it with the annotation kustomize.toolkit.fluxcd.io/force: enabled, " +
			"which leaves its volumes as they are; or add a second class and keep this one")
	}
	return f.WithFix("rename the object, or let Flux delete and recreate it with the annotation " +
		"kustomize.toolkit.fluxcd.io/force: enabled")
}

func hasPlaceholderIn(x *cluster.Index, id manifest.ID, field string) bool {
	return slices.ContainsFunc(x.GapsOf(cluster.UnknownVariable), func(gap cluster.Gap) bool {
		return gap.Object == id && strings.HasPrefix(gap.Path.Shape()+".", field+".")
	})
}

// deletesItself reports whether an object is a Job that may well be gone by the time of the change.
func deletesItself(object manifest.Object) bool {
	return object.ID.Kind == "Job" && manifest.Get(object.Fields(), "spec", "ttlSecondsAfterFinished") != nil
}
