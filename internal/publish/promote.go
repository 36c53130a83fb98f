package publish

import (
	"context"
	"errors"

	"gitops-build/internal/check"
	"gitops-build/internal/ci"
	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/git"
	"gitops-build/internal/oci"
)

// Promote is a request to put a published artifact under other tags, or in another repository.
type Promote struct {
	// Source is read with SourceCreds, if those are not empty.
	Source      Source
	SourceCreds string
	// Target holds the destination and its tags.
	Target config.Target
}

// promotion is an artifact on its way from its source.
type promotion struct {
	*oci.Copy
	// isInPlace is true if only tags move. key, if not empty, must also hold at the destination.
	isInPlace bool
	key       string
}

// Candidate is the artifact that is to be promoted.
type Candidate struct {
	State       *cluster.State
	Destination Destination

	request  Promote
	source   *oci.Repository
	artifact *oci.Artifact
}

// Candidate fetches the artifact of a request, and reads its objects.
func (p *Publisher) Candidate(ctx context.Context, request Promote) (Candidate, error) {
	t := request.Target
	if err := CheckAddress(t.To); err != nil {
		return Candidate{}, err
	}
	source, artifact, err := request.fetch(ctx)
	if err != nil {
		return Candidate{}, err
	}
	// Tags name the artifact's commit, and not the checkout's.
	destination, err := DestinationOf(t, func() (git.Head, error) {
		checkout, err := p.Head(ctx, t)()
		return ci.HeadAt(artifact.Revision(), checkout), err
	})
	if err != nil {
		return Candidate{}, fault.Errorf("its revision is %q: %w", artifact.Revision(), err)
	}
	state, err := p.Renderer.Artifact(ctx, artifact, t)
	return Candidate{State: state, request: request, source: source, artifact: artifact, Destination: destination}, err
}

// fetch gives the destination's credentials to a source on another host only if that refuses us without them.
func (r Promote) fetch(ctx context.Context) (*oci.Repository, *oci.Artifact, error) {
	own := r.Source
	own.Access.Creds = r.SourceCreds
	if r.SourceCreds != "" {
		return own.Fetch(ctx)
	}
	// A wrong address fails below.
	from, _ := oci.ParseLocation(r.Source.URL)
	to, _ := oci.ParseLocation(r.Target.To)
	if r.Source.Access.Creds != "" && from.Host() != to.Host() {
		if repo, artifact, err := own.Fetch(ctx); !errors.Is(err, oci.ErrRefused) {
			return repo, artifact, err
		}
	}
	return r.Source.Fetch(ctx)
}

// PreparePromotion checks a Candidate as a push would, and decides its release. It sends nothing.
func (p *Publisher) PreparePromotion(
	ctx context.Context, c Candidate, policy finding.Policy,
) (*Release, Review, error) {
	release, err := p.openPromotion(ctx, c)
	if err != nil {
		return nil, Review{}, err
	}
	t := c.request.Target
	existing, err := release.fetchTags(ctx, t)
	if err != nil {
		return nil, Review{}, err
	}
	for i, tag := range existing {
		if release.pointsElsewhere(tag) {
			existing[i] = tag.read(ctx, p.Renderer, t)
		} else {
			existing[i].holds = tag.artifact != nil
		}
	}
	r := &reviewer{target: t, policy: policy, keyring: p.Keyring, after: cluster.NewIndex(c.State)}
	r.hideSecretsOf(existing)
	if err := r.reviewPromotion(ctx, release, c.Destination, existing); err != nil {
		return nil, r.Review, err
	}
	return release, r.Review, release.keepImmutable(existing)
}

func (p *Publisher) openPromotion(ctx context.Context, c Candidate) (*Release, error) {
	exported, err := c.source.Export(ctx, c.artifact)
	if err != nil {
		return nil, err
	}
	location := c.Destination.Location
	repo, err := oci.Open(ctx, location, p.Access)
	if err != nil {
		return nil, err
	}
	exists, err := repo.Has(repo.ForPush(ctx), c.artifact)
	return &Release{
		repo: repo, artifact: c.artifact, isNew: !exists, tags: c.Destination.Tags, immutable: c.Destination.Immutable,
		promotion: &promotion{
			Copy: exported, isInPlace: c.source.Location.URL() == location.URL(), key: c.request.Source.Key,
		},
	}, err
}

func (r *reviewer) reviewPromotion(ctx context.Context, release *Release, d Destination, existing []existingTag) error {
	if err := r.check(ctx, check.Upload, check.Pass{Release: release.releaseInput(ctx, existing)}); err != nil {
		return err
	}
	export, err := d.ExportInput()
	if err != nil {
		return err
	}
	if err := r.check(ctx, check.Export, check.Pass{Export: export}); err != nil {
		return err
	}
	return r.reviewTags(ctx, release, existing, nil)
}

func (p *promotion) store(ctx context.Context, release *Release) error {
	if p.isInPlace {
		return nil
	}
	if err := release.repo.Import(ctx, p.Copy); err != nil {
		return err
	}
	return checkSignature(ctx, release.repo, release.artifact, p.key)
}
