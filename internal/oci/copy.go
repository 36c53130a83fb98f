package oci

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

// Copy is an artifact with all its blobs, signatures and attestations, ready to be stored elsewhere under the same digest.
type Copy struct {
	artifact  *Artifact
	referrers []*Artifact
	// legacy holds what cosign's older format keeps under tags.
	legacy map[string]*Artifact
}

// IsSigned reports whether anything has signed the artifact.
func (c *Copy) IsSigned() bool {
	return c.legacy[legacyTag(c.artifact.manifest.Digest, ".sig")] != nil || slices.ContainsFunc(c.referrers, func(referrer *Artifact) bool {
		return slices.ContainsFunc(referrer.parsed.Layers, func(layer ocispec.Descriptor) bool { return layer.MediaType == bundleType })
	})
}

// Export downloads the rest of a fetched artifact, and what is attached to it.
func (r *Repository) Export(ctx context.Context, artifact *Artifact) (*Copy, error) {
	c, err := r.export(ctx, artifact)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s and its signatures: %w", r.Location.At(artifact.Digest()), Explain(err))
	}
	return c, nil
}

func (r *Repository) export(ctx context.Context, artifact *Artifact) (*Copy, error) {
	c := &Copy{artifact: artifact, legacy: map[string]*Artifact{}}
	if err := r.fetchBlobs(ctx, artifact); err != nil {
		return nil, err
	}
	referrers, err := r.referrers(ctx, artifact.manifest.Descriptor)
	if err != nil {
		return nil, err
	}
	for _, top := range referrers {
		referrer, err := r.fetchWhole(ctx, top)
		if err != nil {
			return nil, err
		}
		c.referrers = append(c.referrers, referrer)
	}
	for _, suffix := range []string{".sig", ".att", ".sbom"} {
		tag := legacyTag(artifact.manifest.Digest, suffix)
		if found, err := r.fetchTagged(ctx, tag); err != nil {
			return nil, err
		} else if found != nil {
			c.legacy[tag] = found
		}
	}
	return c, nil
}

// fetchTagged returns nil if there is no such tag.
func (r *Repository) fetchTagged(ctx context.Context, tag string) (*Artifact, error) {
	top, err := r.store.Resolve(ctx, tag)
	if IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return r.fetchWhole(ctx, top)
}

func (r *Repository) fetchWhole(ctx context.Context, top ocispec.Descriptor) (*Artifact, error) {
	data, parsed, err := FetchManifest(ctx, r.store, top)
	if err != nil {
		return nil, err
	}
	artifact := &Artifact{manifest: blob{ocispec.Descriptor{MediaType: top.MediaType, Digest: top.Digest, Size: top.Size}, data}, parsed: parsed}
	return artifact, r.fetchBlobs(ctx, artifact)
}

// fetchBlobs adds the blobs that an artifact lacks.
func (r *Repository) fetchBlobs(ctx context.Context, artifact *Artifact) error {
	for _, descriptor := range slices.Concat(artifact.parsed.Layers, []ocispec.Descriptor{artifact.parsed.Config})[len(artifact.blobs):] {
		data, err := FetchBlob(ctx, r.store, descriptor)
		if err != nil {
			return err
		}
		artifact.blobs = append(artifact.blobs, blob{descriptor, data})
	}
	return nil
}

// Has reports whether the repository holds an artifact.
func (r *Repository) Has(ctx context.Context, artifact *Artifact) (bool, error) {
	exists, err := r.store.Exists(ctx, artifact.manifest.Descriptor)
	if err != nil {
		return false, fmt.Errorf("cannot read %s: %w", r.Location.At(artifact.Digest()), Explain(err))
	}
	return exists, nil
}

// Import stores a copy, and reads its signatures back. It moves no tag of the artifact.
func (r *Repository) Import(ctx context.Context, c *Copy) error {
	if err := r.Upload(ctx, c.artifact); err != nil {
		return err
	}
	for tag, artifact := range c.legacy {
		if err := r.importLegacy(ctx, tag, artifact); err != nil {
			return err
		}
	}
	if len(c.referrers) == 0 {
		return nil
	}
	return r.attach(ctx, c.artifact, c.referrers)
}

// importLegacy keeps the signatures that are under the tag already. Each is one layer.
func (r *Repository) importLegacy(ctx context.Context, tag string, signatures *Artifact) error {
	present, err := r.fetchTagged(ctx, tag)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", r.Location.At(tag), Explain(err))
	}
	if present != nil {
		joined := present.parsed
		for _, layer := range signatures.parsed.Layers {
			if !slices.ContainsFunc(joined.Layers, func(other ocispec.Descriptor) bool { return reflect.DeepEqual(layer, other) }) {
				joined.Layers = append(joined.Layers, layer)
			}
		}
		top, err := jsonBlob(present.manifest.MediaType, joined)
		if err != nil || len(joined.Layers) == len(present.parsed.Layers) {
			return err
		}
		signatures = &Artifact{manifest: top, blobs: signatures.blobs}
	}
	if err := r.Upload(ctx, signatures); err != nil {
		return err
	}
	return r.Tag(ctx, signatures, tag)
}
