package oci

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"gitops-build/internal/fault"
	"gitops-build/internal/host"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/manifest"
)

// Repository is a place that holds artifacts.
type Repository struct {
	Location Location
	store    oras.ReadOnlyGraphTarget
	// layout is empty for a registry.
	layout directory
}

// Open prepares to use a repository. A layout is not created until it is written.
func Open(ctx context.Context, location Location, access Access) (*Repository, error) {
	r := &Repository{Location: location}
	var err error
	if !location.IsLayout {
		r.store, err = access.Registry(ctx, location.Repository)
		return r, err
	}
	r.layout = directory(host.From(ctx).Path(location.Repository))
	if r.store, err = r.layout.open(ctx); err != nil {
		return nil, fault.Errorf("cannot read %s: %w", location.URL(), fault.Bare(err)).WithFix("name an OCI layout, or a new directory")
	}
	return r, nil
}

// ForPush returns a context whose requests ask for the right to write from the
// start. Some registries deny a mere reader a repository that does not exist yet.
func (r *Repository) ForPush(ctx context.Context) context.Context {
	if repo, ok := r.store.(*remote.Repository); ok {
		return auth.AppendRepositoryScope(ctx, repo.Reference, auth.ActionPull, auth.ActionPush)
	}
	return ctx
}

// Fetch returns the artifact at a tag or digest. If there is none, IsNotFound
// holds for the error.
func (r *Repository) Fetch(ctx context.Context, reference string) (*Artifact, error) {
	artifact, err := r.fetch(ctx, reference)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", r.Location.At(reference), Explain(err))
	}
	return artifact, nil
}

func (r *Repository) fetch(ctx context.Context, reference string) (*Artifact, error) {
	descriptor, err := r.store.Resolve(ctx, reference)
	if err != nil {
		return nil, err
	}
	data, parsed, err := FetchManifest(ctx, r.store, descriptor)
	if err != nil {
		return nil, err
	}
	if len(parsed.Layers) == 0 {
		return nil, errForeign("it has no layer")
	}
	// Flux reads the first layer only.
	layer, err := FetchBlob(ctx, r.store, parsed.Layers[0])
	if err != nil {
		return nil, err
	}
	archive, err := gunzip(layer)
	descriptor.Annotations = nil
	return &Artifact{manifest: blob{descriptor, data}, parsed: parsed, blobs: []blob{{parsed.Layers[0], layer}}, tar: archive}, err
}

// FetchManifest downloads and parses a manifest.
func FetchManifest(ctx context.Context, store content.Fetcher, descriptor ocispec.Descriptor) ([]byte, ocispec.Manifest, error) {
	var parsed ocispec.Manifest
	data, err := FetchBlob(ctx, store, descriptor)
	if err == nil && json.Unmarshal(data, &parsed) != nil {
		err = errForeign("its manifest is not JSON")
	}
	return data, parsed, err
}

// FetchBlob downloads content, and checks its size and digest.
func FetchBlob(ctx context.Context, store content.Fetcher, descriptor ocispec.Descriptor) ([]byte, error) {
	if descriptor.Size > manifest.MaxSize {
		return nil, errForeign("its layer is larger than the limit of 256 MiB")
	}
	data, err := httpclient.Download(ctx, func() (io.ReadCloser, error) { return store.Fetch(ctx, descriptor) })
	if IsNotFound(err) {
		// This must not pass for a tag that does not exist yet.
		return nil, errForeign("its content %s is missing", descriptor.Digest)
	} else if err != nil {
		return nil, err
	}
	if descriptor.Digest.Validate() != nil || descriptor.Digest.Algorithm().FromBytes(data) != descriptor.Digest {
		return nil, fault.Errorf("the content received does not have the digest %s", descriptor.Digest).
			WithFix("check the registry and any proxy before it")
	}
	return data, nil
}
