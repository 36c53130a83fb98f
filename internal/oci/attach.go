package oci

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry/remote"
)

// attach stores the referrers of an artifact that the repository lacks, and reads them back.
func (r *Repository) attach(ctx context.Context, subject *Artifact, referrers []*Artifact) error {
	// This also settles whether the registry has the referrers API. Some claim so in a header, and have none.
	listed, err := r.referrers(ctx, subject.manifest.Descriptor)
	if err != nil {
		return fmt.Errorf("cannot read the signatures of %s: %w", r.Location.At(subject.Digest()), Explain(err))
	}
	uploader, usesTag := r.withoutFallback()
	var added []digest.Digest
	for _, referrer := range referrers {
		isIt := func(d ocispec.Descriptor) bool { return d.Digest == referrer.manifest.Digest }
		if slices.ContainsFunc(listed, isIt) {
			continue
		}
		if err := uploader.Upload(ctx, referrer); err != nil {
			return err
		}
		listed = append(listed, referrer.asReferrer())
		added = append(added, referrer.manifest.Digest)
	}
	if len(added) == 0 {
		return nil
	}
	if usesTag {
		if err := uploader.writeFallback(ctx, subject, listed); err != nil {
			return err
		}
	}
	return r.checkListed(ctx, subject, added...)
}

// withoutFallback returns a Repository that leaves the fallback tag alone, and whether the registry needs that tag.
// The library would move it once for each referrer, which a registry with immutable tags refuses.
func (r *Repository) withoutFallback() (uploader *Repository, usesTag bool) {
	registry, isRegistry := r.store.(*remote.Repository)
	if !isRegistry || registry.SetReferrersCapability(false) != nil {
		return r, false
	}
	twin := &remote.Repository{Client: registry.Client, Reference: registry.Reference, PlainHTTP: registry.PlainHTTP}
	_ = twin.SetReferrersCapability(true) // It fails only once the capability is set.
	return &Repository{Location: r.Location, store: twin}, true
}

// writeFallback lists the referrers of an artifact under a tag, as the distribution spec says.
// https://github.com/opencontainers/distribution-spec/blob/v1.1.1/spec.md#referrers-tag-schema
func (r *Repository) writeFallback(ctx context.Context, subject *Artifact, referrers []ocispec.Descriptor) error {
	index, err := jsonBlob(ocispec.MediaTypeImageIndex, ocispec.Index{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageIndex, Manifests: referrers,
	})
	if err != nil {
		return err
	}
	return r.Tag(ctx, &Artifact{manifest: index}, legacyTag(subject.manifest.Digest, ""))
}

// asReferrer returns the entry that lists the artifact among the referrers of its subject.
func (a *Artifact) asReferrer() ocispec.Descriptor {
	entry := a.manifest.Descriptor
	entry.ArtifactType = cmp.Or(a.parsed.ArtifactType, a.parsed.Config.MediaType)
	entry.Annotations = a.parsed.Annotations
	return entry
}
