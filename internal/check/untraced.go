package check

import "gitops-build/internal/finding"

func init() { register("untraced", Export, untracedSecrets, finding.SecretUntraced) }

// untracedSecrets reports that it is not known where the decrypted values went.
func untracedSecrets(p *Pass) error {
	if cause := p.After.Failure; cause != nil {
		p.Report(finding.New(finding.SecretUntraced,
			"the decrypted values cannot be traced, so any field may show one: %v", cause).
			WithFix("remove that cause; or check the output of build yourself, and pass --allow secret-untraced"))
	}
	return nil
}
