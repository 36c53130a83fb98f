package check

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"strings"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// Applicable refuses objects that no cluster should get. set holds the drafts printed.
// With allowGenerateName, an object needs no name.
func Applicable(drafts []manifest.Draft, set manifest.Set, allowGenerateName bool) error {
	if err := set.CheckUnique(); err != nil {
		return err
	}
	for i, draft := range drafts {
		if err := checkCiphertext(draft, set[i].YAML); err != nil {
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
	if secret.HasMetadata(draft.Fields) {
		return checkSealed(draft)
	}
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

// checkSealed finds a plain value among encrypted ones, on which Flux fails.
func checkSealed(draft manifest.Draft) error {
	covered, err := regexp.Compile(manifest.GetString(draft.Fields, "sops", "encrypted_regex"))
	isKnown := err == nil && covered.String() != ""
	for _, top := range []string{"data", "stringData"} {
		if !isKnown || !covered.MatchString(top) {
			continue
		}
		for _, key := range manifest.Keys(manifest.GetMap(draft.Fields, top)) {
			value := manifest.GetString(draft.Fields, top, key)
			if value != "" && !strings.HasPrefix(value, secret.CiphertextPrefix) {
				return fault.Errorf("%s (%s) is encrypted, but %s.%s is not, so Flux could not decrypt it", draft.ID(), draft.Origin, top, key).
					At(draft.Origin, draft.Line).WithFix("add the value with sops, and not with a patch")
			}
		}
	}
	return nil
}
