package oci

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// ErrForeign marks content that Flux could not use as an artifact, or that is
// not safe to unpack.
var ErrForeign = errors.New("not a usable Flux artifact")

func errForeign(format string, args ...any) error {
	return fault.Errorf("%w: %s", ErrForeign, fmt.Sprintf(format, args...)).
		WithFix("name an artifact made by gitops-build push or flux push artifact")
}

func gunzip(layer []byte) ([]byte, error) {
	zip, err := gzip.NewReader(bytes.NewReader(layer))
	if err != nil {
		return nil, errForeign("its layer is not a gzipped tar")
	}
	archive, err := disk.ReadAll(zip)
	if err != nil {
		return nil, errForeign("its layer cannot be unpacked: %v", err)
	}
	return archive, nil
}

// Files returns the artifact's files by their slash-separated paths. It refuses
// links, and paths that would leave the directory.
func (a *Artifact) Files() (map[string][]byte, error) { return untar(a.tar, false) }

func untar(data []byte, skipsSymlinks bool) (map[string][]byte, error) {
	files := map[string][]byte{}
	archive := tar.NewReader(bytes.NewReader(data))
	size := int64(0)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, errForeign("its layer is not a tar archive: %v", err)
		}
		name := path.Clean(header.Name)
		// A sparse file is larger than its place in the archive.
		size += header.Size
		switch {
		case header.Typeflag == tar.TypeXGlobalHeader:
		case !fs.ValidPath(name) || strings.Contains(name, `\`):
			return nil, errForeign("the path %q leaves the directory", header.Name)
		case header.Typeflag == tar.TypeDir, header.Typeflag == tar.TypeSymlink && skipsSymlinks:
		case header.Typeflag != tar.TypeReg:
			return nil, errForeign("%q is a link or a special file", header.Name)
		case header.Size > manifest.MaxSize || size > manifest.MaxSize:
			return nil, errForeign("it unpacks to more than the limit of 256 MiB")
		default:
			if files[name], err = io.ReadAll(archive); err != nil {
				return nil, errForeign("its layer is cut short")
			}
		}
	}
}
