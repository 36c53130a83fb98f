package oci

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"time"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"gitops-build/internal/manifest"
)

// Flux's media types.
const (
	configType = "application/vnd.cncf.flux.config.v1+json"
	layerType  = "application/vnd.cncf.flux.content.v1.tar+gzip"
)

// Artifact is a set packed for Flux, or what a repository holds.
type Artifact struct {
	manifest blob
	// parsed is set for an artifact that was fetched, and blobs then holds only its first layer.
	parsed ocispec.Manifest
	blobs  []blob
	// tar is the layer, uncompressed.
	tar []byte
}

type blob struct {
	ocispec.Descriptor
	data []byte
}

func newBlob(mediaType string, data []byte) blob {
	return blob{Descriptor: content.NewDescriptorFromBytes(mediaType, data), data: data}
}

func jsonBlob(mediaType string, value any) (blob, error) {
	data, err := json.Marshal(value)
	return newBlob(mediaType, data), err
}

// Digest returns the digest of the artifact's manifest.
func (a *Artifact) Digest() string { return a.manifest.Digest.String() }

// Revision returns the revision that a fetched artifact records, or "".
func (a *Artifact) Revision() string { return a.parsed.Annotations[ocispec.AnnotationRevision] }

// IsFlux reports whether a fetched artifact was packed for Flux, by us or by flux push artifact.
func (a *Artifact) IsFlux() bool { return a.parsed.Config.MediaType == configType }

// Holds reports whether the artifact's content is set, under subdir. It looks
// beneath the compression, which may differ between releases of Go.
func (a *Artifact) Holds(set manifest.Set, layout Layout) bool {
	archive, err := packTar(set, layout)
	return err == nil && bytes.Equal(a.tar, archive)
}

// Pack builds an artifact from its arguments alone, so that they fix its digest.
func Pack(set manifest.Set, layout Layout, annotations map[string]string) (*Artifact, error) {
	archive, err := packTar(set, layout)
	if err != nil {
		return nil, err
	}
	var compressed bytes.Buffer
	zip := gzip.NewWriter(&compressed)
	if _, err := zip.Write(archive); err != nil {
		return nil, err
	}
	if err := zip.Close(); err != nil {
		return nil, err
	}
	layer := newBlob(layerType, compressed.Bytes())
	config, err := jsonBlob(configType, ocispec.Image{RootFS: ocispec.RootFS{Type: "layers", DiffIDs: []digest.Digest{digest.FromBytes(archive)}}})
	if err != nil {
		return nil, err
	}
	top, err := jsonBlob(ocispec.MediaTypeImageManifest, ocispec.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageManifest,
		Config: config.Descriptor, Layers: []ocispec.Descriptor{layer.Descriptor}, Annotations: annotations,
	})
	return &Artifact{manifest: top, blobs: []blob{layer, config}, tar: archive}, err
}

func packTar(set manifest.Set, layout Layout) ([]byte, error) {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	add := func(kind byte, name string, mode int64, data []byte) error {
		header := &tar.Header{Typeflag: kind, Name: name, Mode: mode, Size: int64(len(data)), ModTime: time.Unix(0, 0)}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		_, err := archive.Write(data)
		return err
	}
	isAdded := map[string]bool{}
	for _, f := range layout.files(set) {
		for i, c := range f.name {
			if dir := f.name[:i+1]; c == '/' && !isAdded[dir] {
				isAdded[dir] = true
				if err := add(tar.TypeDir, dir, 0o755, nil); err != nil {
					return nil, err
				}
			}
		}
		if err := add(tar.TypeReg, f.name, 0o644, f.data); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	if out.Len() > manifest.MaxSize {
		return nil, fmt.Errorf("the artifact would be larger than the limit of 256 MiB, so could not be pulled")
	}
	return out.Bytes(), nil
}
