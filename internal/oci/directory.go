package oci

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/content/memory"
	layout "oras.land/oras-go/v2/content/oci"

	"gitops-build/internal/disk"
)

// directory is an OCI layout on disk. The library rewrites its index in place and without a
// lock, so it only reads the layout for us, and stores its blobs.
type directory string

func (d directory) indexPath() string { return filepath.Join(string(d), ocispec.ImageIndexFile) }

// open returns what the layout holds now.
func (d directory) open(ctx context.Context) (oras.ReadOnlyGraphTarget, error) {
	if disk.IsMissing(d.indexPath()) {
		return memory.New(), nil
	}
	return layout.NewFromFS(ctx, os.DirFS(string(d)))
}

func (d directory) blobs() (content.Storage, error) { return layout.NewStorage(string(d)) }

func (d directory) index() (ocispec.Index, error) {
	index := ocispec.Index{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageIndex}
	data, err := disk.ReadFile(d.indexPath())
	if errors.Is(err, fs.ErrNotExist) {
		return index, nil
	}
	return index, errors.Join(err, json.Unmarshal(data, &index))
}

// list adds a manifest to the index, under a tag if one is asked for. The manifest that had the tag stays listed.
func (d directory) list(ctx context.Context, top ocispec.Descriptor, tag tagging) (err error) {
	lock := flock.New(d.indexPath()+".lock", flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	index, err := d.index()
	if err != nil {
		return err
	}
	d.removeLeftovers()
	if tag.name != "" {
		for _, entry := range index.Manifests {
			switch {
			case tagOf(entry) != tag.name:
			case entry.Digest == top.Digest:
				return nil
			case tag.isOnce:
				return ErrTagTaken
			default:
				delete(entry.Annotations, ocispec.AnnotationRefName)
			}
		}
		top.Annotations = map[string]string{ocispec.AnnotationRefName: tag.name}
	}
	index.Manifests = withoutRepeats(append(index.Manifests, top))
	marker, _ := json.Marshal(ocispec.ImageLayout{Version: ocispec.ImageLayoutVersion}) // Neither holds anything that JSON cannot.
	data, _ := json.Marshal(index)
	if err := disk.Write(filepath.Join(string(d), ocispec.ImageLayoutFile), bytes.NewReader(marker)); err != nil {
		return err
	}
	return disk.Write(d.indexPath(), bytes.NewReader(data))
}

// removeLeftovers removes what killed pushes have left. The caller holds the lock, which does not cover blobs.
func (d directory) removeLeftovers() {
	disk.RemoveLeftovers(d.indexPath())
	disk.RemoveLeftovers(filepath.Join(string(d), ocispec.ImageLayoutFile))
	ingest := filepath.Join(string(d), "ingest")
	entries, _ := os.ReadDir(ingest) // The library makes it for the blobs that it is writing.
	for _, entry := range entries {
		disk.RemoveIfAbandoned(filepath.Join(ingest, entry.Name()))
	}
}

func tagOf(entry ocispec.Descriptor) string { return entry.Annotations[ocispec.AnnotationRefName] }

// withoutRepeats drops each entry without a tag whose manifest another entry lists.
func withoutRepeats(entries []ocispec.Descriptor) []ocispec.Descriptor {
	isListed := map[digest.Digest]bool{}
	for _, entry := range entries {
		isListed[entry.Digest] = isListed[entry.Digest] || tagOf(entry) != ""
	}
	return slices.DeleteFunc(entries, func(entry ocispec.Descriptor) bool {
		isRepeat := tagOf(entry) == "" && isListed[entry.Digest]
		isListed[entry.Digest] = true
		return isRepeat
	})
}
