package publish

import (
	"context"
	"errors"

	"gitops-build/internal/fault"
	"gitops-build/internal/host"
	"gitops-build/internal/oci"
)

// ErrUnsigned is the answer to a pull of what the key has not signed.
var ErrUnsigned = errors.New("has no valid signature by this key")

// Source is a published artifact to read.
type Source struct {
	URL    string
	Access oci.Access
	// Key is a cosign public key that must have signed the artifact, or "".
	Key string
}

// Fetch returns the artifact, if the key has signed it.
func (s Source) Fetch(ctx context.Context) (*oci.Repository, *oci.Artifact, error) {
	repo, err := Open(ctx, s.URL, s.Access)
	if err != nil {
		return nil, nil, err
	}
	artifact, err := repo.Fetch(ctx, repo.Location.Reference())
	if err != nil {
		return nil, nil, err
	}
	return repo, artifact, checkSignature(ctx, repo, artifact, s.Key)
}

// checkSignature fails unless the key of this name has signed the artifact. Without a name, any artifact passes.
func checkSignature(ctx context.Context, repo *oci.Repository, artifact *oci.Artifact, keyName string) error {
	if keyName == "" {
		return nil
	}
	key, err := oci.LoadPublicKey(host.From(ctx), keyName)
	if err != nil {
		return err
	}
	isSigned, err := repo.Signed(ctx, artifact, key)
	if err == nil && !isSigned {
		return fault.Errorf("%s %w", repo.Location.At(artifact.Digest()), ErrUnsigned).
			WithFix("check the key; do not use the artifact until you know who published it")
	}
	return err
}
