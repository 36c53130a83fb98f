// Package check holds every finding about rendered objects. verify and push run the same checks.
package check

import (
	"fmt"
	"strings"

	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
	"gitops-build/internal/verify"
)

// Empty returns a finding if the set has no objects.
func Empty(set manifest.Set) []manifest.Finding {
	if len(set) > 0 {
		return nil
	}
	return []manifest.Finding{manifest.NewFinding(manifest.EmptyOutput, manifest.SeverityError,
		"there are no objects, and Flux would prune all that it has applied").WithFix("check the target's path and values, or pass --allow empty-output")}
}

// Plaintext returns a finding for each object that shows a decrypted value.
func Plaintext(set manifest.Set, mask secret.Mask) []manifest.Finding {
	var findings []manifest.Finding
	for _, object := range set {
		paths := mask.Exposed(object)
		if len(paths) == 0 {
			continue
		}
		fix := "have the chart read it from a Secret, or, if it is no secret, move it to a values file that is not encrypted"
		if isData := strings.Contains(strings.ToLower(paths[0]), "data") && !strings.HasPrefix(paths[0], "metadata"); isData && (object.ID.IsCore("Secret") || object.ID.IsCore("ConfigMap")) {
			fix = "seal it with --seal and the cluster's age recipient"
		}
		findings = append(findings, manifest.NewFinding(manifest.PlaintextSecret, manifest.SeverityError,
			"%s shows a decrypted value in %s", object.ID, strings.Join(paths, ", ")).About(object.ID).At(object.Origin, object.Line).WithFix("%s", fix))
	}
	return findings
}

// Unsealed returns a finding for each object that is encrypted in previous, and not in set.
func Unsealed(set, previous manifest.Set) []manifest.Finding {
	var findings []manifest.Finding
	earlier := previous.ByID()
	for _, object := range set {
		if secret.IsSealed(earlier[object.ID]) && object.ID.IsCore("Secret") && !secret.NeedsDecryption(manifest.Set{object}) {
			findings = append(findings, manifest.NewFinding(manifest.PlaintextSecret, manifest.SeverityError, "%s is sealed now, and would be replaced by its plaintext", object.ID).
				About(object.ID).At(object.Origin, object.Line).WithFix("give --seal, as before"))
		}
	}
	return findings
}

// Removals returns a warning for each removal that destroys more than the object.
func Removals(before, after manifest.Set, clusterKinds []manifest.ID) []manifest.Finding {
	var findings []manifest.Finding
	for _, danger := range verify.DangerousRemovals(before, after, clusterKinds) {
		findings = append(findings, manifest.NewFinding(manifest.DangerousRemoval, manifest.SeverityWarning, "%s %s", danger.ID, danger.Message).
			About(danger.ID).WithFix("to keep it, first publish it with the annotation kustomize.toolkit.fluxcd.io/prune: disabled"))
	}
	return findings
}

// MissingNamespaces returns at most one finding, since there are either no such objects or many.
// It leaves out the objects for which the finding is allowed.
func MissingNamespaces(set manifest.Set, scopes manifest.Scopes, allows func(manifest.Finding) bool) []manifest.Finding {
	finding := manifest.Finding{Code: manifest.NamespaceMissing, Severity: manifest.SeverityWarning}
	var bare manifest.Set
	for _, object := range set {
		if id := object.ID; id.Namespace == "" && scopes.Namespaced(id) && !allows(finding.About(id)) {
			bare = append(bare, object)
		}
	}
	switch len(bare) {
	case 0:
		return nil
	case 1:
		finding.Message = fmt.Sprintf("%s has no namespace", bare[0].ID)
	default:
		finding.Message = fmt.Sprintf("%s and %d more have no namespace", bare[0].ID, len(bare)-1)
	}
	return []manifest.Finding{finding.About(bare[0].ID).At(bare[0].Origin, bare[0].Line).WithFix("give the target a namespace, or give Flux one with --target-namespace")}
}
