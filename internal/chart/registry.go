package chart

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"

	"gitops-build/internal/fault"
	"gitops-build/internal/oci"
)

// archiveTypes are the media types of a chart's layer, new and old.
var archiveTypes = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

func (s *Source) listInRegistry(ctx context.Context, ref Ref, repository string) (listing, error) {
	access := oci.Access{
		ConfigFile: helmFile(ref, "HELM_REGISTRY_CONFIG", "registry/config.json"),
		CAFiles:    s.CAFiles, Insecure: s.Insecure || ref.PlainHTTP, Provider: s.Provider,
	}
	repo, err := access.Registry(ctx, repository)
	if err != nil {
		return listing{}, err
	}
	version, top, err := resolveTag(ctx, repo, ref)
	if err != nil {
		return listing{}, explainRegistry(err)
	}
	_, parsed, err := oci.FetchManifest(ctx, repo, top)
	if err != nil {
		return listing{}, explainRegistry(err)
	}
	i := slices.IndexFunc(parsed.Layers, func(layer ocispec.Descriptor) bool { return slices.Contains(archiveTypes, layer.MediaType) })
	if i < 0 {
		return listing{}, fault.Errorf("what the registry holds there is not a Helm chart").WithFix("name a chart that helm push published")
	}
	download := func(ctx context.Context) ([]byte, error) {
		data, err := oci.FetchBlob(ctx, repo, parsed.Layers[i])
		if err != nil {
			return nil, explainRegistry(err)
		}
		return data, nil
	}
	found := listing{version: version, digest: parsed.Layers[i].Digest.String(), manifest: top.Digest.String(), download: download}
	if i > 0 {
		found.firstLayer = parsed.Layers[0].MediaType
	}
	return found, nil
}

// explainRegistry tells a registry that has no such chart from one that could not be asked.
func explainRegistry(err error) error {
	explained := oci.Explain(err)
	if oci.IsNotFound(err) || errors.Is(err, ErrNoVersion) || errors.Is(err, oci.ErrForeign) {
		return explained
	}
	return fault.Mark(explained, fault.ErrEnvironment)
}

// resolveTag finds a digest, a tag, or the highest tag in a range. A tag cannot
// hold "+", so Helm writes "_" for it.
func resolveTag(ctx context.Context, repo *remote.Repository, ref Ref) (string, ocispec.Descriptor, error) {
	asked := ref.Version
	if _, notRange := semver.NewConstraint(asked); notRange != nil || ref.IsTag || IsExact(asked) {
		top, err := repo.Resolve(ctx, strings.ReplaceAll(asked, "+", "_"))
		// A version may still be there with or without a "v".
		if !oci.IsNotFound(err) || notRange != nil || ref.IsTag {
			return asked, top, err
		}
	}
	tags, err := registry.Tags(ctx, repo)
	if err != nil {
		return "", ocispec.Descriptor{}, err
	}
	if slices.Contains(tags, asked) {
		top, err := repo.Resolve(ctx, asked)
		return asked, top, err
	}
	if tags, err = MatchingTags(tags, ref.TagFilter); err != nil {
		return "", ocispec.Descriptor{}, err
	}
	for i, tag := range tags {
		tags[i] = strings.ReplaceAll(tag, "_", "+")
	}
	if ref.SkipsPrefixedTags && !IsExact(asked) {
		tags = slices.DeleteFunc(tags, func(tag string) bool { return strings.HasPrefix(tag, "v") })
	}
	version, err := Choose(tags, asked)
	if ref.SkipsPrefixedTags && err != nil {
		err = fault.Errorf("%w, and Flux skips the tags that start with v", err)
	}
	if err != nil {
		return "", ocispec.Descriptor{}, err
	}
	top, err := repo.Resolve(ctx, strings.ReplaceAll(version, "+", "_"))
	return version, top, err
}
