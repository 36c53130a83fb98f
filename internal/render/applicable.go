package render

import (
	"encoding/base64"
	"slices"
	"strings"
	"sync"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// checkApplicable refuses objects that no cluster should get. inputs gives the files that
// they were made from. With allowGenerateName, an object needs no name.
func checkApplicable(drafts []manifest.Draft, inputs func() [][]byte, allowGenerateName bool) error {
	identities := make(manifest.Set, len(drafts))
	for i, draft := range drafts {
		identities[i] = manifest.Object{ID: draft.ID(), Origin: draft.Origin, Line: draft.Line}
	}
	if err := identities.CheckUnique(); err != nil {
		return err
	}
	ciphertexts := sync.OnceValue(func() secret.Ciphertexts { return secret.CiphertextsIn(inputs()) })
	for _, draft := range drafts {
		var err error
		switch {
		case secret.HasMetadata(draft.Fields):
			err = ciphertexts().CheckOpenable(draft.Object())
		case mayHoldCiphertext(draft.Fields):
			err = checkCiphertext(draft)
		}
		if err == nil && !allowGenerateName && manifest.GetString(draft.Fields, "metadata", "name") == "" {
			err = fault.Errorf("%s (%s) has only a generateName, which Flux cannot apply", draft.ID(), draft.Origin).
				At(draft.Origin, draft.Line).WithFix("give it a metadata.name")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mayHoldCiphertext spares most objects the search for a field's path.
func mayHoldCiphertext(value any) bool {
	switch value := value.(type) {
	case manifest.Map:
		for _, child := range value {
			if mayHoldCiphertext(child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, mayHoldCiphertext)
	case string:
		return secret.IsCiphertext(value) || strings.HasPrefix(value, encodedCiphertext)
	}
	return false
}

// encodedCiphertext is how ciphertext starts in a Secret's data.
var encodedCiphertext = base64.StdEncoding.EncodeToString([]byte(secret.CiphertextPrefix))

// checkCiphertext finds an encrypted value that has lost its SOPS metadata.
func checkCiphertext(draft manifest.Draft) error {
	path, found := secret.StrayCiphertext(draft.Fields)
	for _, key := range manifest.Keys(manifest.GetMap(draft.Fields, "data")) {
		if !found && draft.ID().IsCore("Secret") && strings.HasPrefix(manifest.GetString(draft.Fields, "data", key), encodedCiphertext) {
			path, found = manifest.Path{manifest.Key("data"), manifest.Key(key)}, true
		}
	}
	if !found {
		return nil
	}
	return fault.Errorf("%s (%s): %s is SOPS ciphertext, and the object has no SOPS metadata, so it would be applied as it is", draft.ID(), draft.Origin, path).
		At(draft.Origin, draft.Line).WithFix("encrypt the whole object with sops, or give the value in an encrypted values or env file")
}
