package check

import (
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
	"gitops-build/internal/secret"
)

func init() { register("portability", UnitDefinition, notPortable, finding.NotPortable) }

// notPortable reports what keeps a Kustomization from being published with the same effect as it has now.
func notPortable(p *Pass) error {
	if !p.After.IsPublished(p.Unit) || p.Unit.Kind != cluster.Kustomization {
		return nil
	}
	if obstacle, fix := obstacleToPublishing(p.model(), p.Unit); obstacle != "" {
		p.Report(aboutUnit(p.Unit, finding.NotPortable, "cannot be published: %s", obstacle).WithFix("%s", fix))
	} else if slices.ContainsFunc(p.Unit.Built, hasBuildAnnotations) {
		p.Report(aboutUnit(p.Unit, finding.NotPortable, "loses the origin annotations of its objects when it is "+
			"published, since kustomize removes them in its next build").
			As(finding.Warning).WithFix("if nothing reads them, allow this finding"))
	}
	return nil
}

func obstacleToPublishing(x *reconcile.Model, unit *cluster.Unit) (obstacle, fix string) {
	const provide = "correct the path, or provide the key or the variable, with --substitute or --with-objects"
	gap, isNotFollowed := x.NotFollowed(unit)
	flux := x.Settings.FluxNamespace
	switch {
	case gap.Kind == cluster.Blocked:
		return gap.Reason, provide
	case unit.Source.LacksPath:
		return "its path does not exist", provide
	case isNotFollowed:
		return "", ""
	case unit.Build.UnknownSetting != "":
		return "its patches, images or names depend on ${" + unit.Build.UnknownSetting + "}, which is not known here",
			"provide the variable with --substitute or --with-objects; " +
				"or write it as $${…}, and give this Kustomization a postBuild"
	case secret.IsSealed(unit.Definition):
		return "it is encrypted, so its source and path cannot be changed",
			"move its secrets to a Secret that substituteFrom names"
	case unit.ID.Namespace != flux && x.Controller(unit.ID.Kind).ForbidsCrossNamespace:
		return "kustomize-controller runs with --no-cross-namespace-refs, and the artifact's source is in " + flux,
			"give it a source in another repository, which is not followed"
	case unit == x.Root() && x.Bootstrap.IsSynced && unit.IsDefined() && !canPatchInstance(x):
		return "its FluxInstance is encrypted, or is made where the artifact cannot change it",
			"keep the FluxInstance unencrypted in a directory of this repository"
	case len(unit.AppliedBy) > 1:
		return "it is applied by both " + strings.Join(unit.AppliedBy, " and "), "keep it in one of them"
	}
	return "", ""
}

// canPatchInstance is false if Flux would take the patch that switches the cluster over out of the FluxInstance again.
func canPatchInstance(x *reconcile.Model) bool {
	holder := x.Object(x.Flux().Instance.Holder)
	return holder == nil || !x.Owner(holder.Object).StaysOnSource && !secret.IsSealed(holder.Object)
}

func hasBuildAnnotations(object manifest.Object) bool {
	return object.Annotation("config.kubernetes.io/origin") != "" ||
		object.Annotation("alpha.config.kubernetes.io/transformations") != ""
}
