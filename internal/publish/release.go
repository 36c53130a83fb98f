package publish

import (
	"context"
	"errors"
	"slices"

	"gitops-build/internal/fault"
	"gitops-build/internal/oci"
	"gitops-build/internal/report"
)

// Release is all that one target's push or promotion will do.
type Release struct {
	repo *oci.Repository
	key  *oci.SigningKey
	// artifact is what tags will point at. isNew is true unless the repository has it already.
	artifact *oci.Artifact
	isNew    bool
	tags     []string
	// immutable lists those of the tags that are set only once.
	immutable []string
	// pinned holds the artifacts of immutable tags that have this content under another digest.
	pinned []*oci.Artifact
	moves  []report.Move
	// promotion is nil unless the artifact comes from another place.
	promotion *promotion
}

// Upload stores and signs the artifact, and moves no tag.
func (r *Release) Upload(ctx context.Context) error {
	ctx = r.repo.ForPush(ctx)
	if r.promotion != nil {
		return r.promotion.store(ctx, r)
	}
	if r.isNew {
		if err := r.repo.Upload(ctx, r.artifact); err != nil {
			return err
		}
	}
	if r.key == nil {
		return nil
	}
	for _, artifact := range append(r.pinned, r.artifact) {
		if err := r.repo.Sign(ctx, artifact, r.key); err != nil {
			return err
		}
	}
	return nil
}

// Finish moves the tags, unless this is a dry run, and says what has happened.
func (r *Release) Finish(ctx context.Context, isDryRun bool) (*report.Artifact, error) {
	// The first tag moves last, so that a rerun after a failure still compares with the old content.
	for _, tag := range slices.Backward(r.tags) {
		if isDryRun {
			break
		}
		if err := r.setTag(r.repo.ForPush(ctx), tag); err != nil {
			return nil, err
		}
	}
	digest := r.artifact.Digest()
	return &report.Artifact{
		URL: r.repo.Location.At(digest), Digest: digest, Tags: append([]string{}, r.tags...), Moves: r.moves,
		Pushed: r.isNew && !isDryRun, WouldPush: r.isNew && isDryRun, DryRun: isDryRun,
		Signed: r.key != nil && !isDryRun || r.promotion != nil && r.promotion.IsSigned(),
	}, nil
}

func (r *Release) setTag(ctx context.Context, tag string) error {
	if !slices.Contains(r.immutable, tag) {
		return r.repo.Tag(ctx, r.artifact, tag)
	}
	err := r.repo.TagOnce(ctx, r.artifact, tag)
	if errors.Is(err, oci.ErrTagTaken) {
		return fault.Errorf("another run has set the immutable tag %s in the meantime", r.repo.Location.At(tag)).
			OfKind(ErrImmutable).WithFix("publish this under a new tag")
	}
	return err
}
