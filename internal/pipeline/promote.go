package pipeline

import (
	"cmp"
	"context"
	"errors"
	"path"

	"gitops-build/internal/cache"
	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/host"
	"gitops-build/internal/oci"
	"gitops-build/internal/publish"
	"gitops-build/internal/report"
	"gitops-build/internal/sealing"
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

// Run checks the artifact as a push would, stores it with its signatures, and only then moves the tags.
func (p Promote) Run(ctx context.Context, dir string) report.Run {
	target, err := p.target(dir)
	if err != nil {
		return failed(commandPromote, err)
	}
	renderer := p.Source.renderer()
	publisher := &publish.Publisher{
		Access: p.Source.Access, Renderer: renderer,
		// Both sides are sealed already, and are compared as they are.
		Keyring: sealing.Keyring{Keys: renderer.Keys, NoDecrypt: true},
		OwnDirs: ownDirs(cache.Dir(host.From(ctx), ""), []config.Target{target}),
	}
	r := &run{outcome: report.Run{Command: report.Promote}, jobs: 1}
	r.targets = []*targetRun{newTargetRun(0, situation{command: commandPromote, target: target})}
	results := each(ctx, r, func(ctx context.Context, t *targetRun) (prepared, error) {
		return p.prepare(ctx, t, publisher)
	})
	r.publish(ctx, results, p.DryRun)
	return r.report()
}

// target returns the artifact as a target, whose settings say where it goes.
func (p Promote) target(dir string) (config.Target, error) {
	source, err := oci.ParseLocation(p.Source.URL)
	if err != nil {
		return config.Target{}, err
	}
	if p.Options.To == "" && len(p.Options.Tag)+len(p.Options.ImmutableTag) == 0 {
		return config.Target{}, fault.Errorf("there is nowhere to promote it to").
			WithFix("give --to, or --tag for another tag in the same repository")
	}
	t := config.Target{Name: path.Base(source.Repository), DisplayPath: p.Source.URL, Label: p.Source.URL}
	t.Options = p.Options
	t.Root = dir
	t.To = cmp.Or(t.To, source.URL())
	t.Subdir = p.Source.Subdir
	return t, nil
}

func (p Promote) prepare(ctx context.Context, t *targetRun, publisher *publish.Publisher) (prepared, error) {
	request := publish.Promote{Source: p.Source.Source, SourceCreds: p.SourceCreds, Target: t.Target}
	candidate, err := publisher.Candidate(ctx, request)
	if err != nil {
		t.outcome.Refused = errors.Is(err, publish.ErrUnsigned)
		return prepared{}, err
	}
	t.honourReleasedCommits(ctx, publisher, candidate.Destination)
	if err := t.checkRendered(ctx, cluster.NewIndex(candidate.State)); err != nil {
		return prepared{}, err
	}
	release, review, err := publisher.PreparePromotion(ctx, candidate, t.policy)
	t.noteReview(review, err)
	return prepared{state: candidate.State, release: release}, err
}
