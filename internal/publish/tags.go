package publish

import (
	"context"
	"errors"
	"slices"

	"gitops-build/internal/check"
	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/oci"
	"gitops-build/internal/render"
	"gitops-build/internal/report"
	"gitops-build/internal/secret"
)

// ErrImmutable is the kind of the error for an immutable tag that holds other content.
var ErrImmutable = errors.New("the tag is immutable")

// existingTag is what one of a release's tags points at now.
type existingTag struct {
	name string
	// artifact is nil if the tag holds something that Flux could not use.
	artifact *oci.Artifact
	// state has the artifact's objects once they are read, or a gap that says why they cannot be.
	state *cluster.State
	// holds is true if the artifact has the content to publish.
	holds bool
}

func emptyTag(name string, t config.Target) existingTag {
	return existingTag{name: name, state: cluster.Stored(nil, secret.Mask{}, render.Settings(t))}
}

// unreadable returns the tag with a gap in place of its objects.
func (e existingTag) unreadable(cause error) existingTag {
	e.state = cluster.Stored(nil, secret.Mask{}, e.state.Settings)
	e.state.Gaps = []cluster.Gap{{Kind: cluster.UnreadableTag, Name: e.name, Reason: cause.Error()}}
	return e
}

// read returns the tag with the objects of its artifact.
func (e existingTag) read(ctx context.Context, renderer render.Renderer, t config.Target) existingTag {
	state, err := renderer.Artifact(ctx, e.artifact, t)
	if err != nil {
		return e.unreadable(err)
	}
	e.state = state
	return e
}

// fetchTags returns those of the release's tags that exist. It reads none of their objects.
func (r *Release) fetchTags(ctx context.Context, t config.Target) ([]existingTag, error) {
	var found []existingTag
	for _, name := range r.tags {
		tag := emptyTag(name, t)
		var err error
		tag.artifact, err = r.repo.Fetch(r.repo.ForPush(ctx), name)
		switch {
		case oci.IsNotFound(err):
		case errors.Is(err, oci.ErrForeign):
			found = append(found, tag.unreadable(err))
		case err != nil:
			return nil, err
		default:
			found = append(found, tag)
		}
	}
	return found, nil
}

// pointsElsewhere reports whether a tag has another artifact than the release.
func (r *Release) pointsElsewhere(tag existingTag) bool {
	return tag.artifact != nil && tag.artifact.Digest() != r.artifact.Digest()
}

// releaseInput describes the artifact for the checks.
func (r *Release) releaseInput(ctx context.Context, existing []existingTag) check.ReleaseInput {
	input := check.ReleaseInput{IsPacked: r.isNew && r.promotion == nil}
	moving := slices.DeleteFunc(slices.Clone(existing), func(tag existingTag) bool { return !r.pointsElsewhere(tag) })
	if len(moving) == 0 {
		return input
	}
	ctx = r.repo.ForPush(ctx)
	input.Subdir, _ = r.artifact.Subdir()
	isSigned := r.isSigned(ctx)
	for _, tag := range moving {
		move := check.TagMove{Tag: tag.name}
		move.Subdir, _ = tag.artifact.Subdir()
		// An immutable tag that holds the same content stays where it is.
		if !isSigned && !slices.Contains(r.immutable, tag.name) {
			move.LosesSignature, move.SignatureErr = r.repo.HasSignature(ctx, tag.artifact)
		}
		input.Moves = append(input.Moves, move)
	}
	return input
}

// isSigned reports whether the artifact is known to have a signature once it is released.
func (r *Release) isSigned(ctx context.Context) bool {
	isSigned := r.key != nil || r.promotion != nil && r.promotion.IsSigned()
	if !isSigned && !r.isNew {
		isSigned, _ = r.repo.HasSignature(ctx, r.artifact) // Without an answer, the tags that move are asked.
	}
	return isSigned
}

// keepImmutable leaves each immutable tag that exists where it is, and notes the other tags that move.
func (r *Release) keepImmutable(existing []existingTag) error {
	for _, tag := range existing {
		isImmutable := slices.Contains(r.immutable, tag.name)
		switch {
		case isImmutable && !tag.holds:
			return fault.Errorf("the immutable tag %s already holds other content", r.repo.Location.At(tag.name)).
				OfKind(ErrImmutable).WithFix("publish this under a new tag")
		case !r.pointsElsewhere(tag):
		case isImmutable:
			r.pinned = append(r.pinned, tag.artifact)
			r.tags = slices.DeleteFunc(slices.Clone(r.tags), func(name string) bool { return name == tag.name })
		default:
			r.moves = append(r.moves, report.Move{Tag: tag.name, From: tag.artifact.Digest()})
		}
	}
	return nil
}
