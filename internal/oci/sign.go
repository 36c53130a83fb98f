package oci

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	protodsse "github.com/sigstore/protobuf-specs/gen/pb-go/dsse"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"google.golang.org/protobuf/encoding/protojson"

	"gitops-build/internal/fault"
)

// The names in cosign's bundle format.
const (
	bundleType    = "application/vnd.dev.sigstore.bundle.v0.3+json"
	payloadType   = "application/vnd.in-toto+json"
	statementType = "https://in-toto.io/Statement/v1"
	signPredicate = "https://sigstore.dev/cosign/sign/v1"
)

// statement is the in-toto statement that cosign signs.
type statement struct {
	Type          string    `json:"_type"`
	Subject       []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     struct{}  `json:"predicate"`
}

type subject struct {
	Digest map[string]string `json:"digest"`
}

// Sign attaches a Sigstore bundle to the artifact, unless this key has done so
// already. It calls no service but the repository.
func (r *Repository) Sign(ctx context.Context, artifact *Artifact, key *SigningKey) error {
	signed, _, err := r.hasBundle(ctx, artifact, key.signer)
	if err != nil {
		return fmt.Errorf("cannot read the signatures of %s: %w", r.Location.At(artifact.Digest()), Explain(err))
	}
	if signed {
		return nil
	}
	bundle, err := key.bundle(artifact)
	if err != nil {
		return fmt.Errorf("cannot sign %s: %w", r.Location.At(artifact.Digest()), err)
	}
	config, layer := newBlob(ocispec.MediaTypeEmptyJSON, []byte("{}")), newBlob(bundleType, bundle)
	top, err := jsonBlob(ocispec.MediaTypeImageManifest, ocispec.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageManifest, ArtifactType: bundleType,
		Config: config.Descriptor, Layers: []ocispec.Descriptor{layer.Descriptor}, Subject: &artifact.manifest.Descriptor,
		Annotations: map[string]string{
			"dev.sigstore.bundle.content":       "dsse-envelope",
			"dev.sigstore.bundle.predicateType": signPredicate,
		},
	})
	if err != nil {
		return err
	}
	if err := r.Upload(ctx, &Artifact{manifest: top, blobs: []blob{layer, config}}); err != nil {
		return err
	}
	return r.checkListed(ctx, artifact, top.Digest)
}

// checkListed reads signatures back, since Flux would refuse the artifact if the registry has lost them.
func (r *Repository) checkListed(ctx context.Context, artifact *Artifact, signatures ...digest.Digest) error {
	err := readBack(ctx, func() error {
		listed, err := r.referrers(ctx, artifact.manifest.Descriptor)
		for _, signature := range signatures {
			if err == nil && !slices.ContainsFunc(listed, func(d ocispec.Descriptor) bool { return d.Digest == signature }) {
				err = fault.Errorf("the registry took the signature, and %w", errNotServed).WithFix("use a registry that serves the referrers API, or tags such as sha256-…; no tag has moved")
			}
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot read back the signature of %s: %w", r.Location.At(artifact.Digest()), Explain(err))
	}
	return nil
}

func (k *SigningKey) bundle(artifact *Artifact) ([]byte, error) {
	digest := artifact.manifest.Digest
	payload, err := json.Marshal(statement{
		Type: statementType, PredicateType: signPredicate,
		Subject: []subject{{Digest: map[string]string{digest.Algorithm().String(): digest.Encoded()}}},
	})
	if err != nil {
		return nil, err
	}
	sig, err := k.signer.SignMessage(bytes.NewReader(dsse.PAE(payloadType, payload)))
	if err != nil {
		return nil, err
	}
	public, err := k.signer.PublicKey()
	if err != nil {
		return nil, err
	}
	der, err := cryptoutils.MarshalPublicKeyToDER(public)
	if err != nil {
		return nil, err
	}
	hint := sha256.Sum256(der)
	return protojson.Marshal(&protobundle.Bundle{
		MediaType: bundleType,
		VerificationMaterial: &protobundle.VerificationMaterial{Content: &protobundle.VerificationMaterial_PublicKey{
			PublicKey: &protocommon.PublicKeyIdentifier{Hint: base64.StdEncoding.EncodeToString(hint[:])},
		}},
		Content: &protobundle.Bundle_DsseEnvelope{DsseEnvelope: &protodsse.Envelope{
			Payload: payload, PayloadType: payloadType, Signatures: []*protodsse.Signature{{Sig: sig}},
		}},
	})
}
