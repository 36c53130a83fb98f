package secret

import (
	"errors"
	"strings"

	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/cmd/sops/formats"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// ErrUnopenable is wrapped by each error of CheckOpenable.
var ErrUnopenable = errors.New("Flux could not decrypt it") //nolint:staticcheck // Flux is a name.

// binding is all that a ciphertext opens with. SOPS authenticates each value with its path.
type binding struct{ path, dataKeyID string }

// Ciphertexts knows where the encrypted values of some files belong.
type Ciphertexts map[string]binding

// CiphertextsIn reads the encrypted YAML and JSON documents among files. It needs no key.
func CiphertextsIn(files [][]byte) Ciphertexts {
	all := Ciphertexts{}
	for _, file := range files {
		if !IsEncrypted(file) {
			continue
		}
		for _, document := range manifest.Split("", file) {
			// A document that is not encrypted, or not YAML, has no value that could end up in an encrypted object.
			_, _ = eachEncryptedField(document.Text, func(value any, at binding) {
				if text, ok := value.(string); ok && IsCiphertext(text) {
					all[text] = at
				}
			})
		}
	}
	return all
}

// CheckOpenable fails if SOPS, and so Flux, could not decrypt a sealed object even with its key.
func (known Ciphertexts) CheckOpenable(object manifest.Object) error {
	var problem *fault.Error
	rest, err := eachEncryptedField(object.YAML, func(value any, at binding) {
		text, isText := value.(string)
		home, isKnown := known[text]
		switch {
		case problem != nil || isText && text == "":
		case !ciphertextType.MatchString(text):
			problem = fault.Errorf("is encrypted, but %s is not", fieldName(at.path)).
				WithFix("add the value with sops, and not with a patch or a transformer; list an encrypted patch under patches, where it is decrypted")
		case isKnown && home.path != at.path:
			problem = fault.Errorf("has in %s a value that was encrypted as %s", fieldName(at.path), fieldName(home.path)).
				WithFix("move the value with sops, and not with a patch or a replacement")
		case isKnown && home.dataKeyID != at.dataKeyID:
			problem = fault.Errorf("has in %s a value that was encrypted in another file", fieldName(at.path)).
				WithFix("keep the object's encrypted values in one file")
		}
	})
	if path, isStray := StrayCiphertext(rest); err != nil {
		problem = fault.Errorf("is encrypted, but %w", err)
	} else if isStray && problem == nil {
		problem = fault.Errorf("has ciphertext in %s, which its SOPS metadata does not cover", path).
			WithFix("keep the object's encrypted values in one file")
	}
	if problem == nil {
		return nil
	}
	return fault.Errorf("%s (%s) %s, so %w", object.ID, object.Origin, problem.Error(), ErrUnopenable).
		At(object.Origin, object.Line).WithFix("%s", fault.Fix(problem))
}

// eachEncryptedField visits the values that a document's own SOPS metadata says are encrypted. It returns the others.
func eachEncryptedField(document []byte, visit func(value any, at binding)) (manifest.Map, error) {
	tree, err := load(formats.Yaml, document)
	if err != nil {
		return nil, err
	}
	// Encrypt asks the cipher about each such value, and Decrypt only about the strings.
	if _, err := tree.Encrypt(nil, visitingCipher{visit: visit, dataKeyID: dataKeyID(tree.Metadata)}); err != nil {
		return nil, fault.Errorf("its SOPS metadata is not usable").WithFix("encrypt the file again with sops")
	}
	text, err := emit(formats.Yaml, tree)
	if err != nil {
		return nil, err
	}
	values, err := manifest.Document{Text: text}.Decode()
	if err != nil || len(values) != 1 {
		return nil, err
	}
	rest, _ := values[0].(manifest.Map)
	return rest, nil
}

// visitingCipher blanks each value that it is given.
type visitingCipher struct {
	sops.Cipher
	visit     func(value any, at binding)
	dataKeyID string
}

func (c visitingCipher) Encrypt(value any, _ []byte, path string) (string, error) {
	if _, isComment := value.(sops.Comment); !isComment {
		c.visit(value, binding{path, c.dataKeyID})
	}
	return "", nil
}

// fieldName turns a SOPS path, such as "data:password:", into a field's.
func fieldName(path string) string {
	return strings.ReplaceAll(strings.TrimSuffix(path, ":"), ":", ".")
}
