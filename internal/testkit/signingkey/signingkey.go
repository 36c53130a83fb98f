// Package signingkey makes cosign keys for tests.
package signingkey

import (
	"crypto/elliptic"
	"errors"
	"os"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
)

// Write writes path.key, under a password, and path.pub.
func Write(path, password string) error {
	private, public, err := cryptoutils.GeneratePEMEncodedECDSAKeyPair(elliptic.P256(), func(bool) ([]byte, error) {
		if password == "" {
			return nil, nil
		}
		return []byte(password), nil
	})
	return errors.Join(err, os.WriteFile(path+".key", private, 0o600), os.WriteFile(path+".pub", public, 0o666))
}
