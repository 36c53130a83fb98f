package check

import (
	"slices"

	"gitops-build/internal/finding"
)

func init() { register("decryption", UnitObjects, missingDecryption, finding.DecryptionMissing) }

// missingDecryption reports a unit that has encrypted files and cannot decrypt them.
// A root that the repository does not define is taken to have decryption.
func missingDecryption(p *Pass) error {
	encrypted := p.Unit.Build.EncryptedFiles
	// An artifact holds what was made from the decrypted files, and not the files.
	if !p.After.IsPublished(p.Unit) {
		encrypted = slices.Concat(p.Unit.Build.DecryptedFiles, encrypted)
	}
	if len(encrypted) > 0 && p.Unit.IsDefined() && !p.Unit.Policy.HasDecryption {
		p.Report(aboutUnit(p.Unit, finding.DecryptionMissing,
			"has no spec.decryption, so Flux refuses %s or applies its ciphertext", encrypted[0]).
			WithFix("add decryption with the provider sops"))
	}
	return nil
}
