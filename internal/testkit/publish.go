package testkit

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/rogpeppe/go-internal/testscript"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"

	"gitops-build/internal/cache"
)

// packageChart puts a chart in a repository's directory, with a new index, or in a registry.
func packageChart(ts *testscript.TestScript, args []string) {
	c, err := loader.Load(ts.MkAbs(args[0]))
	ts.Check(err)
	if len(args) > 2 {
		c.Metadata.Version = args[2]
	}
	repository, isOCI := strings.CutPrefix(args[1], "oci://")
	dir := ts.MkAbs(args[1])
	if isOCI {
		dir = ts.MkAbs(".home/packages")
	}
	path, err := chartutil.Save(c, dir)
	ts.Check(err)
	if isOCI {
		tag := strings.ReplaceAll(c.Metadata.Version, "+", "_")
		pushLayer(ts, repository+"/"+c.Name()+":"+tag, "application/vnd.cncf.helm.chart.content.v1.tar+gzip", []byte(ts.ReadFile(path)))
		return
	}
	archives, err := filepath.Glob(filepath.Join(dir, "*.tgz"))
	ts.Check(err)
	entries := map[string][]Object{}
	for _, archive := range archives {
		c, err := loader.Load(archive)
		ts.Check(err)
		digest := strings.TrimPrefix(cache.Digest([]byte(ts.ReadFile(archive))), "sha256:")
		entries[c.Name()] = append(entries[c.Name()], Object{"version": c.Metadata.Version, "digest": digest, "urls": []string{filepath.Base(archive)}})
	}
	ts.Check(os.WriteFile(filepath.Join(dir, "index.yaml"), fmt.Appendf(nil, "apiVersion: v1\nentries: %s\n", Show(entries)), 0o666))
}

// pushArtifact publishes files and symlinks under any names, as another tool might.
func pushArtifact(ts *testscript.TestScript, args []string) {
	var layer bytes.Buffer
	zip := gzip.NewWriter(&layer)
	archive := tar.NewWriter(zip)
	for _, entry := range args[1:] {
		name, source, _ := strings.Cut(entry, "=")
		if link, ok := strings.CutPrefix(source, ">"); ok {
			ts.Check(archive.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: link}))
			continue
		}
		data := ts.ReadFile(source)
		ts.Check(archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(data)), Mode: 0o644}))
		_, err := archive.Write([]byte(data))
		ts.Check(err)
	}
	ts.Check(archive.Close())
	ts.Check(zip.Close())
	pushLayer(ts, args[0], "application/vnd.cncf.flux.content.v1.tar+gzip", layer.Bytes())
}

func pushLayer(ts *testscript.TestScript, reference, mediaType string, data []byte) {
	ctx := context.Background()
	repo, err := remote.NewRepository(reference)
	ts.Check(err)
	repo.PlainHTTP = true
	layer, err := oras.PushBytes(ctx, repo, mediaType, data)
	ts.Check(err)
	top, err := oras.PackManifest(ctx, repo, oras.PackManifestVersion1_1, "application/example", oras.PackManifestOptions{Layers: []ocispec.Descriptor{layer}})
	ts.Check(err)
	ts.Check(repo.Tag(ctx, top, repo.Reference.Reference))
}
