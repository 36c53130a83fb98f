// Package check holds every finding about rendered objects. verify and push run the same checks.
package check

import (
	"fmt"
	"regexp"
	"slices"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
	"gitops-build/internal/verify"
)

// Empty returns a finding if the set has no objects.
func Empty(set manifest.Set) []finding.Finding {
	if len(set) > 0 {
		return nil
	}
	return []finding.Finding{finding.New(finding.EmptyOutput,
		"there are no objects, and Flux would prune all that it has applied").WithFix("check the target's path and values, or pass --allow empty-output")}
}

// Removals returns a warning for each removal that destroys more than the object.
func Removals(before, after manifest.Set, clusterKinds []manifest.ID) []finding.Finding {
	var findings []finding.Finding
	for _, danger := range verify.DangerousRemovals(before, after, clusterKinds) {
		findings = append(findings, finding.New(finding.DangerousRemoval, "%s %s", danger.ID, danger.Message).
			About(danger.ID).WithFix("to keep it, first publish it with the annotation kustomize.toolkit.fluxcd.io/prune: disabled"))
	}
	return findings
}

// Immutable returns a warning for each change that the cluster refuses to make in place.
func Immutable(dangers []verify.Danger, set manifest.Set) []finding.Finding {
	var findings []finding.Finding
	objects := set.ByID()
	for _, danger := range dangers {
		if object := objects[danger.ID]; danger.Kind == verify.Immutable {
			findings = append(findings, finding.New(finding.ImmutableChanged, "%s %s, so Flux would stop at it", danger.ID, danger.Message).
				About(danger.ID).At(object.Origin, object.Line).
				WithFix("rename the object, or let Flux delete and recreate it with the annotation kustomize.toolkit.fluxcd.io/force: enabled"))
		}
	}
	return findings
}

// MissingNamespaces returns at most one finding, since there are either no such objects or many.
// It leaves out the objects for which the finding is allowed.
func MissingNamespaces(set manifest.Set, scopes manifest.Scopes, allows func(finding.Finding) bool) []finding.Finding {
	found := finding.Finding{Code: finding.NamespaceMissing, Severity: finding.Warning}
	var bare manifest.Set
	for _, object := range set {
		if id := object.ID; id.Namespace == "" && scopes.Namespaced(id) && !allows(found.About(id)) {
			bare = append(bare, object)
		}
	}
	switch len(bare) {
	case 0:
		return nil
	case 1:
		found.Message = fmt.Sprintf("%s has no namespace", bare[0].ID)
	default:
		found.Message = fmt.Sprintf("%s and %d more have no namespace", bare[0].ID, len(bare)-1)
	}
	return []finding.Finding{found.About(bare[0].ID).At(bare[0].Origin, bare[0].Line).WithFix("give the target a namespace, or give Flux one with --target-namespace")}
}

var builtInGroup = regexp.MustCompile(`^(|apps|batch|policy|autoscaling|(networking|rbac\.authorization|discovery|coordination)\.k8s\.io|\w+\.toolkit\.fluxcd\.io)$`)

// OfKnownScope returns the objects that are known to need a namespace or not. In a whole cluster, many CRDs come from elsewhere.
func OfKnownScope(set manifest.Set, drafts []manifest.Draft) manifest.Set {
	defined := map[manifest.ID]bool{}
	for _, draft := range drafts {
		if draft.ID().IsCRD() {
			defined[manifest.KindDefinedBy(draft.Fields)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(set), func(o manifest.Object) bool {
		return o.ID.Namespace != "" || secret.IsCiphertext(o.ID.Kind) || !builtInGroup.MatchString(o.ID.Group) && !defined[o.ID.GroupKind()]
	})
}
