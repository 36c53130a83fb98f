package publish

import (
	"context"
	"slices"

	"gitops-build/internal/check"
	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/host"
	"gitops-build/internal/manifest"
	"gitops-build/internal/oci"
)

// Push is a request to publish one target.
type Push struct {
	Contents    Contents
	Destination Destination
	Policy      finding.Policy
	// Force publishes even what is published already.
	Force bool
}

// Prepare looks at what the tags hold now, and decides the release. It sends nothing.
func (p *Publisher) Prepare(ctx context.Context, push Push) (*Release, Review, error) {
	r := &reviewer{
		target: push.Contents.Target, policy: push.Policy, keyring: p.Keyring,
		after: cluster.NewIndex(push.Contents.State),
	}
	release, err := p.prepare(ctx, push, r)
	return release, r.Review, err
}

func (p *Publisher) prepare(ctx context.Context, push Push, r *reviewer) (*Release, error) {
	repo, err := oci.Open(ctx, push.Destination.Location, p.Access)
	if err != nil {
		return nil, err
	}
	to := push.Destination
	release := &Release{repo: repo, key: to.key, tags: to.Tags, immutable: to.Immutable}
	existing, err := p.readTags(ctx, push, release, r)
	if err != nil {
		return nil, err
	}
	r.hideSecretsOf(existing)
	var previous manifest.Set
	if len(existing) > 0 {
		previous = existing[0].state.Objects
	}
	sealed, err := r.seal(previous)
	if err != nil {
		return nil, err
	}
	if err := r.reviewTags(ctx, release, existing, sealed); err != nil {
		return nil, err
	}
	holder := slices.IndexFunc(existing, func(tag existingTag) bool { return tag.holds })
	if holder >= 0 && !push.Force {
		release.artifact = existing[holder].artifact
	} else if err := release.pack(ctx, push, sealed); err != nil {
		return nil, err
	}
	if err := r.check(ctx, check.Upload, check.Pass{Release: release.releaseInput(ctx, existing)}); err != nil {
		return nil, err
	}
	return release, release.keepImmutable(existing)
}

// readTags returns the tags that exist. Only the first and the immutable ones can hold the content.
func (p *Publisher) readTags(ctx context.Context, push Push, release *Release, r *reviewer) ([]existingTag, error) {
	contents := push.Contents
	existing, err := release.fetchTags(ctx, contents.Target)
	for i, tag := range existing {
		mayHold := i == 0 || slices.Contains(push.Destination.Immutable, tag.name)
		if tag.artifact == nil {
			continue
		}
		// Without sealing, equal bytes settle it, and the objects need not be read.
		if len(contents.Target.Recipients) == 0 && tag.artifact.Holds(contents.State.Objects, contents.Layout) {
			existing[i].holds = mayHold
			continue
		}
		existing[i] = tag.read(ctx, p.Renderer, contents.Target)
		if !mayHold {
			continue
		}
		sealed, err := r.seal(existing[i].state.Objects)
		if err != nil {
			return nil, err
		}
		existing[i].holds = tag.artifact.Holds(sealed, contents.Layout)
	}
	return existing, err
}

func (r *Release) pack(ctx context.Context, push Push, sealed manifest.Set) error {
	head, err := push.Destination.head()
	if err != nil {
		return err
	}
	origin, err := annotations(host.From(ctx), push.Contents.Target, head, push.Contents.State.Origin.Charts)
	if err != nil {
		return err
	}
	r.isNew = true
	r.artifact, err = oci.Pack(sealed, push.Contents.Layout, origin)
	return err
}
