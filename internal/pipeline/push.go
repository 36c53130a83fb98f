package pipeline

import (
	"context"
	"slices"

	"gitops-build/internal/config"
	"gitops-build/internal/oci"
	"gitops-build/internal/report"
)

// PushOptions holds the settings of one push.
type PushOptions struct {
	// Force publishes even what is published already.
	Force bool
	// DryRun sends nothing.
	DryRun bool
}

// Push publishes every target, or none if one is unfit. Tags move last, when all
// is uploaded and signed, so that a run that dies leaves none on half an artifact.
func (p *Pipeline) Push(ctx context.Context, options PushOptions) report.Run {
	if err := p.refusePlaceholders("push"); err != nil {
		return report.Run{Command: report.Push, Err: err}
	}
	releases := make([]*release, len(p.project.Targets))
	run := p.run(ctx, report.Push, func(ctx context.Context, i int, t config.Target, outcome *report.Target) (err error) {
		releases[i], err = p.prepare(ctx, t, outcome, options)
		return err
	})
	p.validate(ctx, &run)
	p.publish(ctx, &run, releases, options.DryRun)
	return run
}

// publish carries out the releases of a run, unless one of its targets is unfit.
func (p *Pipeline) publish(ctx context.Context, run *report.Run, releases []*release, dryRun bool) {
	if run.Failed() || run.Blocked() {
		return
	}
	if !dryRun {
		p.each(ctx, run, func(ctx context.Context, i int, _ config.Target, _ *report.Target) error {
			return releases[i].upload(ctx)
		})
	}
	if !run.Failed() {
		p.each(ctx, run, func(ctx context.Context, i int, _ config.Target, outcome *report.Target) error {
			return releases[i].finish(ctx, outcome, dryRun)
		})
	}
}

// release is all that one target's push will do.
type release struct {
	repo *oci.Repository
	key  *oci.SigningKey
	// artifact is what tags will point at. isNew is true unless it is published already.
	artifact *oci.Artifact
	isNew    bool
	tags     []string
	// pinned holds the artifacts of immutable tags that have this content under another digest.
	pinned []*oci.Artifact
	moves  []report.Move
	// promotion is nil unless the artifact comes from another place.
	promotion *promotion
}

func openRepository(ctx context.Context, url string, access oci.Access) (*oci.Repository, error) {
	location, err := oci.ParseLocation(url)
	if err != nil {
		return nil, err
	}
	return oci.Open(ctx, location, access)
}

func (r *release) upload(ctx context.Context) error {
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

func (r *release) finish(ctx context.Context, outcome *report.Target, dryRun bool) error {
	if !dryRun {
		// The first tag moves last, so that a rerun after a failure still compares with the old content.
		for _, tag := range slices.Backward(r.tags) {
			if err := r.repo.Tag(r.repo.ForPush(ctx), r.artifact, tag); err != nil {
				return err
			}
		}
	}
	outcome.Artifact = &report.Artifact{
		URL: r.repo.Location.At(r.artifact.Digest()), Digest: r.artifact.Digest(), Tags: append([]string{}, r.tags...),
		Pushed: r.isNew && !dryRun, Signed: r.key != nil && !dryRun || r.promotion != nil && r.promotion.IsSigned(), Moves: r.moves,
		DryRun: dryRun, WouldPush: r.isNew && dryRun,
	}
	return nil
}
