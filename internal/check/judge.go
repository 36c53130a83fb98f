package check

import (
	"slices"

	"gitops-build/internal/config"
	"gitops-build/internal/manifest"
)

// Judge returns the findings with the severities that the target's allow and strict give them.
func Judge(findings []manifest.Finding, t config.Target) manifest.Findings {
	judged := slices.Clone(findings)
	for i, f := range judged {
		switch {
		case t.Allows(f):
			judged[i].Severity, judged[i].Allowed = manifest.SeverityNote, true
		case t.Strict && f.Severity == manifest.SeverityWarning && slices.Contains(manifest.StrictCodes, f.Code):
			judged[i].Severity = manifest.SeverityError
		}
	}
	return judged
}
