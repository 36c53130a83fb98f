package fetch

import (
	"cmp"
	"context"
	"errors"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/chart"
	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/lock"
	"gitops-build/internal/oci"
	"gitops-build/internal/workspace"
)

// OCI returns the files that source-controller would unpack from an OCIRepository.
func (f *Fetcher) OCI(ctx context.Context, r *workspace.Reader, spec sourcev1.OCIRepositorySpec) (Snapshot, error) {
	o := ociOrigin{
		url: httpclient.Redact(spec.URL), address: r.Mirrors().Rewrite(spec.URL),
		ref: *cmp.Or(spec.Reference, &sourcev1.OCIRepositoryRef{}), access: f.Access,
	}
	o.access.Creds = ""
	o.access.Insecure = o.access.Insecure || spec.Insecure && o.address == spec.URL
	if spec.LayerSelector != nil {
		o.mediaType = spec.LayerSelector.MediaType
	}
	return f.get(ctx, r, o)
}

type ociOrigin struct {
	// url is the source's own address, and address the one that is used.
	url, address string
	ref          sourcev1.OCIRepositoryRef
	mediaType    string
	access       oci.Access
}

const digestPrefix = "sha256:"

func (o ociOrigin) pin(hash string) lock.Remote {
	asked := cmp.Or(o.ref.Digest, o.ref.Tag, "latest")
	if o.ref.Digest == "" && o.ref.SemVer != "" {
		asked = strings.TrimSuffix(rangePrefix+o.ref.SemVer+" matching "+o.ref.SemverFilter, " matching ")
	}
	return lock.Remote{URL: o.url, Ref: asked, SHA256: hash}
}

func (o ociOrigin) variant() string { return o.mediaType }

func (o ociOrigin) fixed() string { return strings.TrimPrefix(o.ref.Digest, digestPrefix) }

func (o ociOrigin) newest(ctx context.Context) (string, error) {
	source, err := o.access.OpenSource(ctx, o.address)
	if err != nil {
		return "", err
	}
	tag := cmp.Or(o.ref.Tag, "latest")
	if o.ref.SemVer != "" {
		if tag, err = o.newestInRange(ctx, source); err != nil {
			return "", err
		}
	}
	digest, err := source.Resolve(ctx, tag)
	return strings.TrimPrefix(digest, digestPrefix), explainRegistry(err)
}

func (o ociOrigin) newestInRange(ctx context.Context, source oci.Source) (string, error) {
	tags, err := source.Tags(ctx)
	if err != nil {
		return "", explainRegistry(err)
	}
	if tags, err = chart.MatchingTags(tags, o.ref.SemverFilter); err != nil {
		return "", err
	}
	return chart.Choose(tags, o.ref.SemVer)
}

func (o ociOrigin) download(ctx context.Context, hash string) (Files, error) {
	source, err := o.access.OpenSource(ctx, o.address)
	if err != nil {
		return nil, err
	}
	files, err := source.Files(ctx, digestPrefix+hash, o.mediaType)
	return files, explainRegistry(err)
}

// explainRegistry tells a registry that has no such artifact from one that could not be asked. err may be nil.
func explainRegistry(err error) error {
	switch {
	case err == nil || errors.Is(err, oci.ErrForeign):
		return err
	case oci.IsNotFound(err):
		return fault.Errorf("the registry has no such artifact").
			WithFix("correct spec.url or spec.ref, or push it first")
	}
	return fault.Errorf("%w", oci.Explain(err)).OfKind(fault.ErrEnvironment).WithFix(unreachableFix)
}
