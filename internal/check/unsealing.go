package check

import (
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

func init() { register("unsealing", Replacement, unsealedSecrets, finding.PlaintextSecret) }

// unsealedSecrets reports each Secret that is encrypted now, and would be stored in the clear.
func unsealedSecrets(p *Pass) error {
	if p.Sealed == nil {
		return nil
	}
	earlier := p.Before.Objects.ByID()
	for _, object := range p.Sealed {
		wasSealed := object.ID.IsCore("Secret") && secret.IsSealed(earlier[object.ID])
		if wasSealed && !secret.NeedsDecryption(manifest.Set{object}) {
			p.Report(finding.New(finding.PlaintextSecret, "%s is sealed now, and would be replaced by its plaintext",
				object.ID).On(object).WithFix("give --seal, as before"))
		}
	}
	return nil
}
