package oci

import (
	"crypto"
	"os"
	"strings"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"gitops-build/internal/fault"
	"gitops-build/internal/host"
)

// EnvKeyPrefix starts a key reference that names an environment variable.
const EnvKeyPrefix = "env://"

// SigningKey is a cosign private key.
type SigningKey struct{ signer signature.SignerVerifier }

// PublicKey is a cosign public key.
type PublicKey struct{ verifier signature.Verifier }

// LoadSigningKey reads a file or env://NAME, and opens it with COSIGN_PASSWORD.
func LoadSigningKey(h host.Host, reference string) (*SigningKey, error) {
	pem, err := readKey(h, reference)
	if err != nil {
		return nil, err
	}
	password := cryptoutils.StaticPasswordFunc([]byte(h.Getenv("COSIGN_PASSWORD")))
	key, err := cryptoutils.UnmarshalPEMToPrivateKey(pem, password)
	if err != nil {
		return nil, fault.Errorf("cannot open the signing key %s", reference).
			WithFix("set COSIGN_PASSWORD to its password, and check that it is the private key from `cosign generate-key-pair`")
	}
	signer, err := signature.LoadSignerVerifier(key, crypto.SHA256)
	if err != nil {
		return nil, fault.Errorf("the signing key %s is of a kind that cannot sign: %w", reference, err).WithFix("make one with `cosign generate-key-pair`")
	}
	return &SigningKey{signer}, nil
}

// LoadPublicKey reads a file or env://NAME.
func LoadPublicKey(h host.Host, reference string) (*PublicKey, error) {
	pem, err := readKey(h, reference)
	if err != nil {
		return nil, err
	}
	key, err := cryptoutils.UnmarshalPEMToPublicKey(pem)
	if err == nil {
		var verifier signature.Verifier
		if verifier, err = signature.LoadVerifier(key, crypto.SHA256); err == nil {
			return &PublicKey{verifier}, nil
		}
	}
	return nil, fault.Errorf("%s is not a public key", reference).WithFix("give the cosign.pub from `cosign generate-key-pair`")
}

func readKey(h host.Host, reference string) ([]byte, error) {
	const fix = "give a file, or env://NAME for a variable that holds the key"
	if name, ok := strings.CutPrefix(reference, EnvKeyPrefix); ok && !strings.Contains(name, "-----") {
		if pem := h.Getenv(name); pem != "" {
			return []byte(pem), nil
		}
		return nil, fault.Errorf("the variable %s, which should hold a key, is empty", name).WithFix("set it; pull requests from forks get no secrets")
	}
	if strings.Contains(reference, "-----") {
		return nil, fault.Errorf("a key was given in place of its path").WithFix(fix)
	}
	pem, err := os.ReadFile(h.Path(reference))
	if err != nil {
		return nil, fault.Errorf("cannot read the key %s: %w", reference, fault.Bare(err)).WithFix(fix)
	}
	return pem, nil
}
