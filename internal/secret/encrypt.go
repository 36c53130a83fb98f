package secret

import (
	"slices"
	"time"

	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/aes"
	"github.com/getsops/sops/v3/cmd/sops/formats"

	"gitops-build/internal/manifest"
)

// File is a YAML file to encrypt.
type File struct {
	Plaintext []byte
	// EncryptedKeys is a regular expression for the keys whose values are encrypted.
	EncryptedKeys string
	// With no Recipients, those of Previous stay. Path chooses the creation rule of a SOPS config.
	Recipients Recipients
	Path       string
	// Previous is the file as it is now, or nil.
	Previous []byte
}

// Encrypt returns a SOPS file. While the recipients stay the same, a value that has not changed keeps
// its ciphertext, and if none has, the result is Previous itself.
func (k *Keys) Encrypt(file File) ([]byte, error) {
	branches, err := storeFor(formats.Yaml).LoadPlainFile(file.Plaintext)
	if err != nil {
		return nil, err
	}
	wanted, err := file.Recipients.metadata([]string{file.Path})
	if err != nil {
		return nil, err
	}
	var tree sops.Tree
	if file.Previous != nil {
		if tree, err = load(formats.Yaml, manifest.UTF8(file.Previous)); err != nil {
			return nil, err
		}
	}
	// The cipher remembers the nonce of each value that it decrypts.
	cipher := aes.NewCipher()
	var dataKey []byte
	if file.Previous == nil || len(file.Recipients) > 0 && !slices.Equal(recipients(wanted), recipients(tree.Metadata)) {
		tree, dataKey, err = newTree(wanted, file.EncryptedKeys)
	} else if err = k.decrypt(&tree, cipher); err == nil {
		if len(tree.Branches) == 1 && tree.Branches[0].Equals(branches[0]) {
			return file.Previous, nil
		}
		dataKey, err = k.dataKey(tree.Metadata)
	}
	if err != nil {
		return nil, err
	}
	tree.Branches = branches
	tree.Metadata.EncryptedRegex = file.EncryptedKeys
	return encryptTree(tree, dataKey, cipher)
}

func encryptTree(tree sops.Tree, dataKey []byte, cipher sops.Cipher) ([]byte, error) {
	mac, err := tree.Encrypt(dataKey, cipher)
	if err != nil {
		return nil, err
	}
	tree.Metadata.LastModified = time.Now().UTC()
	tree.Metadata.MessageAuthenticationCode, err = cipher.Encrypt(mac, dataKey, tree.Metadata.LastModified.Format(time.RFC3339))
	if err != nil {
		return nil, err
	}
	return storeFor(formats.Yaml).EmitEncryptedFile(tree)
}
