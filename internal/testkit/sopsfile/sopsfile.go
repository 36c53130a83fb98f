// Package sopsfile encrypts the files of tests. It uses the SOPS library alone, and none of the product's code.
package sopsfile

import (
	"errors"
	"time"

	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/aes"
	"github.com/getsops/sops/v3/age"
	"github.com/getsops/sops/v3/cmd/sops/common"
	"github.com/getsops/sops/v3/cmd/sops/formats"
	"github.com/getsops/sops/v3/config"
)

// File is a plain file. Its Name decides its format.
type File struct {
	Name, Text string
	// EncryptedRegex selects the keys to encrypt. If it is empty, all are.
	EncryptedRegex string
}

// Encrypt does what sops encrypt does for an age recipient.
func (f File) Encrypt(recipient string) ([]byte, error) {
	store := common.StoreForFormat(formats.FormatForPath(f.Name), config.NewStoresConfig())
	branches, err := store.LoadPlainFile([]byte(f.Text))
	if err != nil {
		return nil, err
	}
	masterKey, err := age.MasterKeyFromRecipient(recipient)
	if err != nil {
		return nil, err
	}
	tree := sops.Tree{Branches: branches, Metadata: sops.Metadata{
		KeyGroups: []sops.KeyGroup{{masterKey}}, EncryptedRegex: f.EncryptedRegex,
		Version: "3.13.0", LastModified: time.Now(),
	}}
	key, errs := tree.GenerateDataKey()
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	options := common.EncryptTreeOpts{Tree: &tree, DataKey: key, Cipher: aes.NewCipher()}
	if err := common.EncryptTree(options); err != nil {
		return nil, err
	}
	return store.EmitEncryptedFile(tree)
}
