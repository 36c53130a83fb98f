package baseline

import (
	"context"

	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/oci"
	"gitops-build/internal/render"
	"gitops-build/internal/secret"
)

// Published returns the objects that a target has at a tag or digest. A tag that does not exist yet has none.
func Published(
	ctx context.Context, renderer render.Renderer, repo *oci.Repository, reference string, t config.Target,
) (*cluster.State, error) {
	artifact, err := repo.Fetch(ctx, reference)
	if oci.IsNotFound(err) && repo.Location.Digest == "" {
		return cluster.Stored(nil, secret.Mask{}, render.Settings(t)), nil
	} else if err != nil {
		return nil, err
	}
	return renderer.Artifact(ctx, artifact, t)
}
