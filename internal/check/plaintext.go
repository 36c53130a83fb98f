package check

import (
	"fmt"
	"slices"
	"strings"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

func init() { register("plaintext", Export, plaintextSecrets, finding.PlaintextSecret) }

// plaintextSecrets reports each object that would show a decrypted value even after sealing.
func plaintextSecrets(p *Pass) error {
	exposures := map[manifest.ID][]secret.Exposure{}
	for _, e := range p.After.Exposures {
		if !p.Export.WillSeal[e.ID] || !e.IsSealable() {
			exposures[e.ID] = append(exposures[e.ID], e)
		}
	}
	mask := p.After.Mask
	for _, object := range p.After.Objects {
		found := exposures[object.ID]
		if len(found) == 0 {
			continue
		}
		f := finding.New(finding.PlaintextSecret, "%s shows a decrypted value in %s",
			mask.ID(object.ID), exposedFields(found, mask)).On(object).WithFix("%s", exposureFix(found))
		for _, e := range found {
			f.Field += e.Path.Shape() + " "
		}
		// Each name in it is masked already.
		f.Wording = f.Message + " " + f.Fix
		p.Report(f)
	}
	return nil
}

// maxFieldsNamed is how many exposed fields one finding names.
const maxFieldsNamed = 10

func exposedFields(exposures []secret.Exposure, mask secret.Mask) string {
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
	return strings.Join(fields, ", ")
}

func exposureFix(exposures []secret.Exposure) string {
	unsealable := slices.DeleteFunc(slices.Clone(exposures), secret.Exposure.IsSealable)
	fix := "seal it with --seal and the cluster's age recipient or your .sops.yaml"
	if slices.ContainsFunc(unsealable, func(e secret.Exposure) bool { return e.Source.IsPatch }) {
		fix = "read it from a Secret, or encrypt the whole object under resources, and not a patch to it"
	} else if len(unsealable) > 0 {
		fix = "read it from a Secret, or, if it is not a secret, move it to a file that is not encrypted"
	}
	if slices.ContainsFunc(exposures, func(e secret.Exposure) bool { return e.IsUnconfirmed }) {
		fix += "; if the text is there by coincidence, allow the finding for this object, " +
			"since the target does not render with other secrets that would show it"
	}
	return fix
}
