package pipeline

import (
	"cmp"
	"context"
	"errors"
	"path"

	"gitops-build/internal/check"
	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/oci"
	"gitops-build/internal/render"
	"gitops-build/internal/report"
	"gitops-build/internal/secret"
)

// Promote is a request to put a published artifact under other tags, or in another repository.
type Promote struct {
	// Source is read with SourceCreds, if those are not empty. Its Access is also the destination's.
	Source      Pull
	SourceCreds string
	// Options holds the destination and its tags, and the findings that are allowed.
	Options config.Options
	DryRun  bool
}

// promotion is an artifact on its way from its source.
type promotion struct {
	*oci.Copy
	// isInPlace is true if only tags move. key, if not empty, must also hold at the destination.
	isInPlace bool
	key       string
}

// Run checks the artifact as a push would, stores it with its signatures, and only then moves the tags.
func (r Promote) Run(ctx context.Context, dir string) report.Run {
	source, err := oci.ParseLocation(r.Source.URL)
	if r.Options.To == "" && len(r.Options.Tag)+len(r.Options.ImmutableTag) == 0 {
		err = cmp.Or[error](err, fault.Errorf("there is nowhere to promote it to").WithFix("give --to, or --tag for another tag in the same repository"))
	}
	if err != nil {
		return report.Run{Command: report.Promote, Err: err}
	}
	t := config.Target{Name: path.Base(source.Repository), DisplayPath: r.Source.URL, Label: r.Source.URL, Options: r.Options}
	t.Root, t.To, t.Subdir = dir, cmp.Or(t.To, source.URL()), r.Source.Subdir
	p := &Pipeline{
		Options: Options{Access: r.Source.Access, NoDecrypt: true}, project: &config.Project{Targets: []config.Target{t}},
		renderer: render.Renderer{Keys: secret.NewKeys(r.Source.DecryptionOrder)},
	}
	releases := make([]*release, 1)
	run := p.run(ctx, report.Promote, func(ctx context.Context, _ int, t config.Target, outcome *report.Target) (err error) {
		releases[0], err = p.preparePromotion(ctx, r, t, outcome)
		outcome.Refused = outcome.Refused || errors.Is(err, ErrUnsigned)
		return err
	})
	p.publish(ctx, &run, releases, r.DryRun)
	return run
}

// fetch gives the destination's credentials to a source on another host only if that refuses us without them.
func (r Promote) fetch(ctx context.Context, destination oci.Location) (*oci.Repository, *oci.Artifact, error) {
	source, own := r.Source, r.Source
	own.Access.Creds = r.SourceCreds
	location, _ := oci.ParseLocation(source.URL) // Run has checked it.
	if r.SourceCreds != "" || source.Access.Creds != "" && location.Host() != destination.Host() {
		if repo, artifact, err := own.fetch(ctx); r.SourceCreds != "" || !errors.Is(err, oci.ErrRefused) {
			return repo, artifact, err
		}
	}
	return source.fetch(ctx)
}

func (p *Pipeline) preparePromotion(ctx context.Context, request Promote, t config.Target, outcome *report.Target) (*release, error) {
	location, err := pushLocation(t)
	if err != nil {
		return nil, err
	}
	source, artifact, err := request.fetch(ctx, location)
	if err != nil {
		return nil, err
	}
	p.promotedRevision = new(artifact.Revision())
	_, tags, immutable, err := p.destination(ctx, t)
	if err != nil {
		return nil, fault.Errorf("its revision is %q: %w", artifact.Revision(), err)
	}
	set, mask, err := p.renderer.Artifact(ctx, artifact, t.Subdir)
	if err != nil {
		return nil, err
	}
	rel := &release{artifact: artifact, tags: tags, promotion: &promotion{isInPlace: source.Location.URL() == location.URL(), key: request.Source.Key}}
	if rel.promotion.Copy, err = source.Export(ctx, artifact); err != nil {
		return nil, err
	}
	if rel.repo, err = oci.Open(ctx, location, p.Access); err != nil {
		return nil, err
	}
	exists, err := rel.repo.Has(rel.repo.ForPush(ctx), artifact)
	if err != nil {
		return nil, err
	}
	existing, err := rel.fetchTags(ctx)
	for i, e := range existing {
		if existing[i].holds = e.artifact != nil && e.artifact.Digest() == artifact.Digest(); e.artifact != nil && !existing[i].holds {
			var itsMask secret.Mask
			existing[i].set, itsMask, existing[i].unreadable = p.renderer.Artifact(ctx, e.artifact, t.Subdir)
			mask = mask.Join(itsMask)
		}
	}
	r := p.newRendered(t, &render.Result{Set: set, Trace: secret.Trace{Mask: mask}, Description: render.Description{Kind: render.Artifact}}, outcome)
	rel.isNew, outcome.Objects = !exists, len(set)
	r.report(check.Empty(set)...)
	rel.checkSubdir(r, existing)
	return rel, cmp.Or(err, p.checkTags(ctx, r), p.describePush(r, rel, existing), rel.keepImmutable(existing, immutable, outcome))
}

func (p *promotion) store(ctx context.Context, rel *release) error {
	if p.isInPlace {
		return nil
	}
	if err := rel.repo.Import(ctx, p.Copy); err != nil {
		return err
	}
	return Pull{Key: p.key}.checkSignature(ctx, rel.repo, rel.artifact)
}
