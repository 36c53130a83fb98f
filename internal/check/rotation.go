package check

import "gitops-build/internal/finding"

func init() { register("rotation", Upload, rotatedSecrets, finding.SecretRotated) }

// rotatedSecrets reports each Secret whose unstable data a new artifact replaces.
func rotatedSecrets(p *Pass) error {
	if !p.Release.IsPacked {
		return nil
	}
	var findings finding.List
	for _, field := range p.After.Unstable {
		if isSecretData(field) {
			findings.Add(finding.New(finding.SecretRotated, "this push rotates %s, and so will every later one; "+
				"a database keeps the password that it started with", field.ID).
				About(field.ID).At(field.Origin, field.Line).
				WithFix("keep its values with gitops-build generate, or give the live Secret with --with-objects"))
		}
	}
	p.Report(findings...)
	return nil
}
