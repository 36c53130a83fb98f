package oci

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protodsse "github.com/sigstore/protobuf-specs/gen/pb-go/dsse"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/payload"
	"google.golang.org/protobuf/encoding/protojson"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// Signed reports whether key has signed the artifact. As in Flux, cosign's
// legacy signatures count only if the artifact has no bundle at all.
func (r *Repository) Signed(ctx context.Context, artifact *Artifact, key *PublicKey) (bool, error) {
	signed, anyBundle, err := r.hasBundle(ctx, artifact, key.verifier)
	if err == nil && !anyBundle {
		signed, err = r.hasLegacySignature(ctx, artifact, key.verifier)
	}
	if err != nil {
		return false, fmt.Errorf("cannot read the signatures of %s: %w", r.Location.At(artifact.Digest()), Explain(err))
	}
	return signed, nil
}

// HasSignature reports whether anything has signed the artifact.
func (r *Repository) HasSignature(ctx context.Context, artifact *Artifact) (bool, error) {
	_, isSigned, err := r.hasBundle(ctx, artifact, nil)
	if err == nil && !isSigned {
		_, err = r.store.Resolve(ctx, legacyTag(artifact.manifest.Digest, ".sig"))
		isSigned = err == nil
	}
	if err != nil && !IsNotFound(err) {
		return false, Explain(err)
	}
	return isSigned, nil
}

// referrers lists what is attached to a manifest. Some clients list a bundle under its config's type, so no type is asked for.
func (r *Repository) referrers(ctx context.Context, subject ocispec.Descriptor) ([]ocispec.Descriptor, error) {
	found, err := registry.Referrers(ctx, r.store, subject, "")
	// Without the referrers API, some registries answer one of these in place of 404. cosign and Flux then use the fallback tag too.
	response, isResponse := errors.AsType[*errcode.ErrorResponse](err)
	if isResponse && slices.Contains([]int{http.StatusBadRequest, http.StatusNotAcceptable}, response.StatusCode) && strings.Contains(response.URL.Path, "/referrers/") &&
		r.store.(*remote.Repository).SetReferrersCapability(false) == nil {
		return registry.Referrers(ctx, r.store, subject, "")
	}
	return found, err
}

// legacyTag returns the tag under which cosign's older format keeps something about an artifact, such as ".sig".
func legacyTag(artifact digest.Digest, suffix string) string {
	return strings.Replace(artifact.String(), ":", "-", 1) + suffix
}

func (r *Repository) hasBundle(ctx context.Context, artifact *Artifact, key signature.Verifier) (signed, anyBundle bool, err error) {
	referrers, err := r.referrers(ctx, artifact.manifest.Descriptor)
	if err != nil {
		return false, false, err
	}
	for _, referrer := range referrers {
		err := r.eachLayer(ctx, referrer, bundleType, func(_ ocispec.Descriptor, data []byte) {
			anyBundle = true
			signed = signed || key != nil && bundleSigns(data, artifact, key)
		})
		if err != nil || signed {
			return signed, anyBundle, err
		}
	}
	return false, anyBundle, nil
}

func bundleSigns(data []byte, artifact *Artifact, key signature.Verifier) bool {
	var bundle protobundle.Bundle
	if (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(data, &bundle) != nil {
		return false
	}
	envelope := bundle.GetDsseEnvelope()
	var signed statement
	if envelope.GetPayloadType() != payloadType || json.Unmarshal(envelope.GetPayload(), &signed) != nil || signed.PredicateType != signPredicate {
		return false
	}
	digest := artifact.manifest.Digest
	isAbout := slices.ContainsFunc(signed.Subject, func(s subject) bool { return s.Digest[digest.Algorithm().String()] == digest.Encoded() })
	return isAbout && slices.ContainsFunc(envelope.GetSignatures(), func(s *protodsse.Signature) bool {
		return key.VerifySignature(bytes.NewReader(s.GetSig()), bytes.NewReader(dsse.PAE(payloadType, envelope.GetPayload()))) == nil
	})
}

func (r *Repository) hasLegacySignature(ctx context.Context, artifact *Artifact, key signature.Verifier) (bool, error) {
	top, err := r.store.Resolve(ctx, legacyTag(artifact.manifest.Digest, ".sig"))
	if IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	signed := false
	err = r.eachLayer(ctx, top, "application/vnd.dev.cosign.simplesigning.v1+json", func(layer ocispec.Descriptor, data []byte) {
		var claim payload.SimpleContainerImage
		sig, err := base64.StdEncoding.DecodeString(layer.Annotations["dev.cosignproject.cosign/signature"])
		signed = signed || err == nil && json.Unmarshal(data, &claim) == nil &&
			claim.Critical.Image.DockerManifestDigest == artifact.Digest() &&
			key.VerifySignature(bytes.NewReader(sig), bytes.NewReader(data)) == nil
	})
	return signed, err
}

// eachLayer visits the layers of one type. A manifest that is broken or gone
// signs nothing, and so has none.
func (r *Repository) eachLayer(ctx context.Context, top ocispec.Descriptor, mediaType string, visit func(ocispec.Descriptor, []byte)) error {
	_, parsed, err := FetchManifest(ctx, r.store, top)
	for _, layer := range parsed.Layers {
		if layer.MediaType != mediaType || err != nil {
			continue
		}
		var data []byte
		if data, err = FetchBlob(ctx, r.store, layer); err == nil {
			visit(layer, data)
		}
	}
	if errors.Is(err, ErrForeign) {
		return nil
	}
	return err
}
