package check

import (
	"slices"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
	"gitops-build/internal/secret"
)

func init() { register("recipients", Admission, unknownRecipients, finding.RecipientUnknown) }

// unknownRecipients reports each object that is encrypted for nobody whom the base shows to have the cluster's key.
func unknownRecipients(p *Pass) error {
	if !p.hasBase() {
		return nil
	}
	c := p.change()
	var known map[manifest.ID][]string
	var findings finding.List
	// readable counts, by key, the objects that it is known to open.
	readable := map[manifest.ID]int{}
	for _, object := range c.After.All {
		key, isDecrypted := decryptionKeyOf(object)
		if !isDecrypted {
			continue
		}
		if known == nil {
			known = recipientsByKey(c.Before)
		}
		isKnown := func(recipient string) bool { return slices.Contains(known[key], recipient) }
		if len(known[key]) == 0 || slices.ContainsFunc(recipientsOf(object), isKnown) {
			readable[key]++
			continue
		}
		f := onObject(object, finding.RecipientUnknown,
			"is encrypted for none of the recipients that %s has decrypted "+
				"for so far, such as %s, so Flux stops at it", object.By, known[key][0]).Because(key.String()).
			WithFix("encrypt it for that recipient too; if the cluster has a new key, allow this once")
		f.Missing = key
		findings = append(findings, f)
	}
	for _, f := range findings {
		// Whoever encrypts every file anew, or changes the key's own Secret, is rotating the key.
		key := c.After.Object(f.Missing)
		f.IsUncertain = readable[f.Missing] == 0 && len(findings) > 1 || key != nil && c.IsChanged(key)
		p.Report(f)
	}
	return nil
}

// decryptionKeyOf returns the Secret with which Flux decrypts an object. It has no name if Flux uses its own identity.
func decryptionKeyOf(object *reconcile.Object) (key manifest.ID, isDecrypted bool) {
	decryption := manifest.GetMap(object.By.Spec(), "decryption")
	if decryption == nil || !secret.IsSealed(object.Object) {
		return key, false
	}
	name := manifest.GetString(decryption, "secretRef", "name")
	return manifest.ID{Kind: "Secret", Namespace: object.By.ID.Namespace, Name: name}, true
}

// recipientsByKey returns the recipients of all that is decrypted with each key.
func recipientsByKey(m *reconcile.Model) map[manifest.ID][]string {
	recipients := map[manifest.ID][]string{}
	for _, object := range m.All {
		if key, isDecrypted := decryptionKeyOf(object); isDecrypted {
			recipients[key] = append(recipients[key], recipientsOf(object)...)
		}
	}
	return recipients
}

// recipientFields name a key in SOPS's metadata: of age, PGP, AWS, Google Cloud, Azure and Vault.
var recipientFields = []string{"recipient", "fp", "arn", "resource_id", "vault_url", "vault_address"}

func recipientsOf(object *reconcile.Object) []string {
	var recipients []string
	manifest.Walk(manifest.GetMap(object.Map(), "sops"), func(path manifest.Path, scalar any) {
		if text, isText := scalar.(string); isText && slices.Contains(recipientFields, path.Last()) {
			recipients = append(recipients, text)
		}
	})
	return recipients
}
