package pipeline

import (
	"context"
	"errors"
	"path/filepath"

	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/host"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/oci"
	"gitops-build/internal/render"
	"gitops-build/internal/secret"
)

// ErrUnsigned is the answer to a pull of what the key has not signed.
var ErrUnsigned = errors.New("has no valid signature by this key")

// Pull is a request for a published artifact.
type Pull struct {
	URL    string
	Access oci.Access
	// Key is a cosign public key that must have signed the artifact, or "".
	Key string
	// Subdir is the path that Flux is given, for an artifact that another tool packed.
	Subdir string
	// DecryptionOrder is that of Options.
	DecryptionOrder string
}

// Run writes the artifact's objects, as build does, and returns its address by digest.
func (p Pull) Run(ctx context.Context, dir string, d Destination) (string, error) {
	repo, artifact, err := p.fetch(ctx)
	if err != nil {
		return "", err
	}
	url := repo.Location.At(artifact.Digest())
	set, _, err := render.Renderer{Keys: secret.NewKeys(p.DecryptionOrder)}.Artifact(ctx, artifact, p.Subdir)
	switch {
	case err != nil:
		return "", fault.Errorf("%s: %w", url, err)
	case d.Path == "":
		return url, writeStream(d.Stream, set)
	}
	output := manifestdir.Output{Path: config.Request{Dir: dir}.Locate(d.Path), IsFolder: manifestdir.IsFolder(host.From(ctx).Path(d.Path)), Set: set}
	return url, manifestdir.Write(dir, byKustomization(output)...)
}

// fetch returns the artifact, if the key has signed it.
func (p Pull) fetch(ctx context.Context) (*oci.Repository, *oci.Artifact, error) {
	repo, err := openRepository(ctx, p.URL, p.Access)
	if err != nil {
		return nil, nil, err
	}
	artifact, err := repo.Fetch(ctx, repo.Location.Reference())
	if err != nil {
		return nil, nil, err
	}
	return repo, artifact, p.checkSignature(ctx, repo, artifact)
}

// byKustomization gives each stage, or each Flux Kustomization of a cluster, the directory that it has in the artifact.
func byKustomization(output manifestdir.Output) []manifestdir.Output {
	if !output.IsFolder || len(output.Set) == 0 || output.Set[0].Owner == "" {
		return []manifestdir.Output{output}
	}
	var outputs []manifestdir.Output
	for i, object := range output.Set {
		if i == 0 || object.Owner != output.Set[i-1].Owner {
			outputs = append(outputs, manifestdir.Output{Path: filepath.Join(output.Path, oci.Layout{}.Folder(object.Owner)), IsFolder: true})
		}
		last := &outputs[len(outputs)-1]
		last.Set = append(last.Set, object)
	}
	return outputs
}

func (p Pull) checkSignature(ctx context.Context, repo *oci.Repository, artifact *oci.Artifact) error {
	if p.Key == "" {
		return nil
	}
	key, err := oci.LoadPublicKey(host.From(ctx), p.Key)
	if err != nil {
		return err
	}
	signed, err := repo.Signed(ctx, artifact, key)
	if err == nil && !signed {
		return fault.Errorf("%s %w", repo.Location.At(artifact.Digest()), ErrUnsigned).WithFix("check the key; do not use the artifact until you know who published it")
	}
	return err
}

// renderOrPull takes an address in a registry for a chart's, and if that fails, for an artifact's.
func (p *Pipeline) renderOrPull(ctx context.Context, t config.Target) (*render.Result, error) {
	location, _ := oci.ParseLocation(t.Artifact) // A target without an address has none.
	var chartErr error
	if !location.IsLayout {
		result, err := p.renderer.Render(ctx, t)
		if chartErr = err; err == nil || t.Artifact == "" || p.Offline || len(t.ChartOnly) > 0 {
			return result, err
		}
	}
	pull := Pull{URL: t.Artifact, Access: p.Access}
	if t.File != "" {
		// A config file must not send an artifact's credentials to the host of a chart.
		pull.Access.Creds = ""
	}
	_, artifact, err := pull.fetch(ctx)
	if chartErr != nil && (err == nil && !artifact.IsFlux() || errors.Is(err, oci.ErrForeign) || err != nil && pull.Access.Creds == "") {
		return nil, chartErr
	}
	if err != nil {
		return nil, err
	}
	set, mask, err := p.renderer.Artifact(ctx, artifact, t.Subdir)
	return &render.Result{Set: set, Trace: secret.Trace{Mask: mask}, Description: render.Description{Kind: render.Artifact}}, err
}
