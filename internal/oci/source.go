package oci

import (
	"context"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
)

// Source is a repository of a registry, as Flux's source-controller reads it.
type Source struct{ repository *remote.Repository }

// OpenSource returns the Source at oci://host/path.
func (a Access) OpenSource(ctx context.Context, url string) (Source, error) {
	repository, err := a.Registry(ctx, strings.TrimRight(strings.TrimPrefix(url, registryScheme), "/"))
	return Source{repository}, err
}

// Tags lists the tags.
func (s Source) Tags(ctx context.Context) ([]string, error) { return registry.Tags(ctx, s.repository) }

// Resolve returns the digest that a tag points at.
func (s Source) Resolve(ctx context.Context, tag string) (string, error) {
	descriptor, err := s.repository.Resolve(ctx, tag)
	return descriptor.Digest.String(), err
}

// Files returns the files of an artifact's first layer, or of its first one with a media type. It skips symlinks.
func (s Source) Files(ctx context.Context, digest, mediaType string) (map[string][]byte, error) {
	descriptor, err := s.repository.Resolve(ctx, digest)
	if err != nil {
		return nil, err
	}
	_, parsed, err := FetchManifest(ctx, s.repository, descriptor)
	if err != nil {
		return nil, err
	}
	isSelected := func(layer ocispec.Descriptor) bool { return mediaType == "" || layer.MediaType == mediaType }
	i := slices.IndexFunc(parsed.Layers, isSelected)
	if i < 0 {
		return nil, errForeign("it has no layer that the source selects")
	}
	layer, err := FetchBlob(ctx, s.repository, parsed.Layers[i])
	if err != nil {
		return nil, err
	}
	archive, err := gunzip(layer)
	if err != nil {
		return nil, err
	}
	return untar(archive, true)
}
