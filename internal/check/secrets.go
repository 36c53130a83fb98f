package check

import (
	"fmt"
	"slices"
	"strings"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// maxFieldsNamed is how many exposed fields one finding names.
const maxFieldsNamed = 10

// Plaintext returns a finding for each object that would show a secret once the objects in sealed are encrypted.
func Plaintext(set manifest.Set, trace secret.Trace, sealed map[manifest.ID]bool) []finding.Finding {
	exposures := map[manifest.ID][]secret.Exposure{}
	for _, e := range trace.Exposures {
		if !sealed[e.ID] || !e.IsSealable() {
			exposures[e.ID] = append(exposures[e.ID], e)
		}
	}
	var findings []finding.Finding
	for _, object := range set {
		if found := exposures[object.ID]; len(found) > 0 {
			findings = append(findings, plaintextIn(object, found, trace.Mask))
		}
	}
	return append(findings, Untraced(trace)...)
}

func plaintextIn(object manifest.Object, exposures []secret.Exposure, mask secret.Mask) finding.Finding {
	var fields []string
	for _, e := range exposures[:min(len(exposures), maxFieldsNamed)] {
		place := mask.Path(e.Path).String()
		if e.InKey {
			place = "the key " + place
		}
		fields = append(fields, fmt.Sprintf("%s (from %s)", place, e.Source))
	}
	fields = slices.Compact(fields)
	if more := len(exposures) - maxFieldsNamed; more > 0 {
		fields = append(fields, fmt.Sprintf("and %d more", more))
	}
	fix := "seal it with --seal and the cluster's age recipient or your .sops.yaml"
	if slices.ContainsFunc(exposures, func(e secret.Exposure) bool { return !e.IsSealable() }) {
		fix = "read it from a Secret, or, if it is not a secret, move it to a file that is not encrypted"
	}
	if slices.ContainsFunc(exposures, func(e secret.Exposure) bool { return !e.IsSealable() && e.Source.IsPatch }) {
		fix = "read it from a Secret, or encrypt the whole object under resources, and not a patch to it"
	}
	if slices.ContainsFunc(exposures, func(e secret.Exposure) bool { return e.IsUnconfirmed }) {
		fix += "; if the text is there by coincidence, allow the finding for this object, since the target does not render with other secrets that would show it"
	}
	found := finding.New(finding.PlaintextSecret, "%s shows a decrypted value in %s", mask.ID(object.ID), strings.Join(fields, ", ")).
		About(object.ID).At(object.Origin, object.Line).WithFix("%s", fix)
	// Each name in it is masked already.
	found.Wording = found.Message + " " + found.Fix
	return found
}

// Untraced returns a finding if it is not known where the secrets went.
func Untraced(trace secret.Trace) []finding.Finding {
	if trace.Failure == nil {
		return nil
	}
	return []finding.Finding{finding.New(finding.SecretUntraced,
		"the decrypted values cannot be traced, so any field may show one: %v", trace.Failure).
		WithFix("remove that cause; or check the output of build yourself, and pass --allow secret-untraced")}
}

// Unsealed returns a finding for each object that is encrypted in previous, and not in set.
func Unsealed(set, previous manifest.Set) []finding.Finding {
	var findings []finding.Finding
	earlier := previous.ByID()
	for _, object := range set {
		if secret.IsSealed(earlier[object.ID]) && object.ID.IsCore("Secret") && !secret.NeedsDecryption(manifest.Set{object}) {
			findings = append(findings, finding.New(finding.PlaintextSecret, "%s is sealed now, and would be replaced by its plaintext", object.ID).
				About(object.ID).At(object.Origin, object.Line).WithFix("give --seal, as before"))
		}
	}
	return findings
}
