package testkit

import (
	"crypto/elliptic"
	"errors"
	"os"
	"time"

	"filippo.io/age"
	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/aes"
	sopsage "github.com/getsops/sops/v3/age"
	"github.com/getsops/sops/v3/cmd/sops/common"
	"github.com/getsops/sops/v3/cmd/sops/formats"
	"github.com/getsops/sops/v3/config"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
)

// ageKey sets a variable to a new recipient, and one that ends in _KEY to its private key.
func ageKey(ts *testscript.TestScript, args []string) {
	identity, err := age.GenerateX25519Identity()
	ts.Check(err)
	ts.Setenv(args[0], identity.Recipient().String())
	ts.Setenv(args[0]+"_KEY", identity.String())
}

// encrypt does what `sops encrypt` does, in the format of the first file's name.
func encrypt(ts *testscript.TestScript, args []string) {
	store := common.StoreForFormat(formats.FormatForPath(args[1]), config.NewStoresConfig())
	branches, err := store.LoadPlainFile([]byte(ts.ReadFile(args[1])))
	ts.Check(err)
	recipient, err := sopsage.MasterKeyFromRecipient(args[0])
	ts.Check(err)
	tree := sops.Tree{Branches: branches, Metadata: sops.Metadata{KeyGroups: []sops.KeyGroup{{recipient}}, Version: "3.13.0", LastModified: time.Now()}}
	if len(args) > 3 {
		tree.Metadata.EncryptedRegex = args[3]
	}
	key, errs := tree.GenerateDataKey()
	ts.Check(errors.Join(errs...))
	ts.Check(common.EncryptTree(common.EncryptTreeOpts{Tree: &tree, DataKey: key, Cipher: aes.NewCipher()}))
	data, err := store.EmitEncryptedFile(tree)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), data, 0o666))
}

// WriteSigningKey writes path.key, under a password, and path.pub.
func WriteSigningKey(path, password string) error {
	private, public, err := cryptoutils.GeneratePEMEncodedECDSAKeyPair(elliptic.P256(), func(bool) ([]byte, error) {
		if password == "" {
			return nil, nil
		}
		return []byte(password), nil
	})
	return errors.Join(err, os.WriteFile(path+".key", private, 0o600), os.WriteFile(path+".pub", public, 0o666))
}

func cosignKey(ts *testscript.TestScript, args []string) {
	ts.Check(WriteSigningKey(ts.MkAbs(args[0]), ts.Getenv("COSIGN_PASSWORD")))
}
