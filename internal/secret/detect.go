// Package secret handles SOPS: it decrypts files in memory, tracks where their
// values go, masks them in reports, and seals objects for Flux.
package secret

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/getsops/sops/v3/cmd/sops/formats"

	"gitops-build/internal/manifest"
)

// CiphertextPrefix starts every value that SOPS encrypts.
const CiphertextPrefix = "ENC[AES256_GCM,"

var (
	dotenvMetadata = regexp.MustCompile(`(?m)^sops_(mac|version|lastmodified)=`)
	iniMetadata    = regexp.MustCompile(`(?m)^\[sops\]\s*$`)
)

// IsCiphertext reports whether text is a value that SOPS has encrypted.
func IsCiphertext(text string) bool { return strings.HasPrefix(text, CiphertextPrefix) }

// IsEncrypted reports, from its content alone, whether data is a SOPS file.
func IsEncrypted(data []byte) bool {
	_, ok := formatOf("", manifest.UTF8(data))
	return ok
}

// formatOf goes by content, since encrypted files are often renamed. The name
// only tells a JSON file with a lone "data" key from a binary one.
func formatOf(name string, data []byte) (formats.Format, bool) {
	switch {
	case !bytes.Contains(data, []byte("sops")) || !bytes.Contains(data, []byte(CiphertextPrefix)):
		return 0, false
	case dotenvMetadata.Match(data):
		return formats.Dotenv, true
	case iniMetadata.Match(data):
		return formats.Ini, true
	}
	for _, doc := range manifest.Split(name, data) {
		values, err := doc.Decode()
		if err != nil || len(values) == 0 {
			continue
		}
		fields, _ := values[0].(manifest.Map)
		switch {
		case !HasMetadata(fields):
		case !json.Valid(data):
			return formats.Yaml, true
		case len(fields) == 2 && manifest.GetString(fields, "data") != "" && path.Ext(name) != ".json":
			return formats.Binary, true
		default:
			return formats.Json, true
		}
	}
	return 0, false
}

// HasMetadata reports whether fields has the "sops" field that SOPS writes,
// and not just a chart's setting of that name.
func HasMetadata(fields manifest.Map) bool {
	metadata := manifest.GetMap(fields, "sops")
	return metadata["mac"] != nil || metadata["lastmodified"] != nil
}

// IsSealed reports whether the object as a whole is SOPS-encrypted.
func IsSealed(object manifest.Object) bool {
	return bytes.Contains(object.YAML, []byte("\nsops:\n")) && HasMetadata(object.Fields())
}

// NeedsDecryption reports whether Flux needs a key to apply the set.
func NeedsDecryption(set manifest.Set) bool {
	for _, object := range set {
		if IsSealed(object) || object.ID.IsCore("Secret") && NeedsKey(object.Fields()) {
			return true
		}
	}
	return false
}

// NeedsKey reports whether Flux needs a key to apply an object.
func NeedsKey(fields manifest.Map) bool {
	return HasMetadata(fields) || manifest.IDOf(fields).IsCore("Secret") && len(encryptedFiles(fields)) > 0
}

// encryptedFiles returns the keys of a Secret that hold a whole SOPS file.
func encryptedFiles(fields manifest.Map) []string {
	var keys []string
	data := manifest.GetMap(fields, "data")
	for _, key := range manifest.Keys(data) {
		if content, ok := decodeBase64(manifest.GetString(data, key)); ok && IsEncrypted(content) {
			keys = append(keys, key)
		}
	}
	return keys
}

// StrayCiphertext returns the path of a value that is ciphertext but has no
// SOPS metadata above it, so that nothing will ever decrypt it.
func StrayCiphertext(values manifest.Map) (manifest.Path, bool) { return stray(values, nil) }

func stray(value any, at manifest.Path) (manifest.Path, bool) {
	switch value := value.(type) {
	case string:
		return at, IsCiphertext(value)
	case []any:
		for i, item := range value {
			if found, ok := stray(item, append(at, manifest.Index(i))); ok {
				return found, true
			}
		}
	case manifest.Map:
		if len(at) > 0 && HasMetadata(value) {
			return nil, false
		}
		for _, key := range manifest.Keys(value) {
			if found, ok := stray(value[key], append(at, manifest.Key(key))); ok {
				return found, true
			}
		}
	}
	return nil, false
}

// decodeBase64 skips line breaks, as Kubernetes does.
func decodeBase64(text string) ([]byte, bool) {
	data, err := base64.StdEncoding.DecodeString(text)
	return data, err == nil
}

// IsDamagedDotenv reports whether an encrypted env file is saved in a way that SOPS itself cannot read.
func IsDamagedDotenv(data []byte) bool {
	text := manifest.UTF8(data)
	isDotenv := bytes.Contains(text, []byte("sops_mac="))
	return isDotenv && (len(text) != len(data) || bytes.Contains(text, []byte("\r\n")))
}

// NeedsCommentsToDecrypt reports whether the comments of an object's file said which of its values to encrypt.
// Kustomize drops them.
func NeedsCommentsToDecrypt(fields manifest.Map) bool {
	metadata := manifest.GetMap(fields, "sops")
	return metadata["encrypted_comment_regex"] != nil || metadata["unencrypted_comment_regex"] != nil
}
