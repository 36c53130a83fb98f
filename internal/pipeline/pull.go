package pipeline

import (
	"context"
	"path/filepath"

	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/oci"
	"gitops-build/internal/publish"
	"gitops-build/internal/render"
	"gitops-build/internal/secret"
)

// Pull is a request for the objects of a published artifact.
type Pull struct {
	publish.Source
	// Subdir is the path that Flux is given, for an artifact that another tool packed.
	Subdir string
	// DecryptionOrder is that of Options.
	DecryptionOrder string
}

// renderer returns one that can only read artifacts.
func (p Pull) renderer() render.Renderer {
	return render.Renderer{Keys: secret.NewKeys(p.DecryptionOrder)}
}

// Run writes the artifact's objects, as build does, and returns its address by digest.
func (p Pull) Run(ctx context.Context, dir string, d Destination) (string, error) {
	repo, artifact, err := p.Fetch(ctx)
	if err != nil {
		return "", err
	}
	url := repo.Location.At(artifact.Digest())
	var t config.Target
	t.Subdir = p.Subdir
	state, err := p.renderer().Artifact(ctx, artifact, t)
	if err != nil {
		return "", fault.Errorf("%s: %w", url, err)
	}
	if d.Path == "" {
		return url, writeStream(d.Stream, state.Objects)
	}
	path := config.Request{Dir: dir}.Locate(d.Path)
	isFolder := manifestdir.IsFolder(path)
	parts := state.Units[1:]
	if !isFolder || len(parts) == 0 {
		return url, manifestdir.Write(dir, manifestdir.Output{Path: path, IsFolder: isFolder, Set: state.Objects})
	}
	// Each stage, or each Kustomization of a cluster, gets the directory that it has in the artifact.
	var outputs []manifestdir.Output
	for _, part := range parts {
		folder := filepath.Join(path, oci.Layout{}.Folder(part.Name))
		outputs = append(outputs, manifestdir.Output{Path: folder, IsFolder: true, Set: part.Applied})
	}
	return url, manifestdir.Write(dir, outputs...)
}
