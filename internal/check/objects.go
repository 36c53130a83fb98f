package check

import (
	"bytes"
	"encoding/base64"
	"strings"
	"sync"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// Applicable refuses objects that no cluster should get. set holds the drafts printed.
// inputs holds the files that they were made from. With allowGenerateName, an object needs no name.
func Applicable(drafts []manifest.Draft, set manifest.Set, inputs [][]byte, allowGenerateName bool) error {
	ciphertexts := sync.OnceValue(func() secret.Ciphertexts { return secret.CiphertextsIn(inputs) })
	if err := set.CheckUnique(); err != nil {
		return err
	}
	for i, draft := range drafts {
		var err error
		if secret.HasMetadata(draft.Fields) {
			err = ciphertexts().CheckOpenable(set[i])
		} else {
			err = checkCiphertext(draft, set[i].YAML)
		}
		if err != nil {
			return err
		}
		if !allowGenerateName && manifest.GetString(draft.Fields, "metadata", "name") == "" {
			return fault.Errorf("%s (%s) has only a generateName, which Flux cannot apply", set[i].ID, draft.Origin).
				At(draft.Origin, draft.Line).WithFix("give it a metadata.name")
		}
	}
	return nil
}

// encodedCiphertext is how ciphertext starts in a Secret's data.
var encodedCiphertext = base64.StdEncoding.EncodeToString([]byte(secret.CiphertextPrefix))

// checkCiphertext finds an encrypted value that has lost its SOPS metadata.
func checkCiphertext(draft manifest.Draft, printed []byte) error {
	if !bytes.Contains(printed, []byte(secret.CiphertextPrefix)) && !bytes.Contains(printed, []byte(encodedCiphertext)) {
		return nil
	}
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
