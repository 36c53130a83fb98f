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
		// Whoever accepts every secret in the clear accepts the doubt too.
		case t.Allows(f), f.Code == manifest.SecretUntraced && slices.Contains(t.Allow, string(manifest.PlaintextSecret)):
			judged[i].Severity, judged[i].Allowed = manifest.SeverityNote, true
		case t.Strict && !f.IsUncertain && f.Severity == manifest.SeverityWarning && slices.Contains(manifest.StrictCodes, f.Code):
			judged[i].Severity = manifest.SeverityError
		}
	}
	return judged
}
