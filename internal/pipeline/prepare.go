package pipeline

import (
	"context"
	"errors"
	"slices"

	"gitops-build/internal/check"
	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/host"
	"gitops-build/internal/manifest"
	"gitops-build/internal/oci"
	"gitops-build/internal/render"
	"gitops-build/internal/render/stages"
	"gitops-build/internal/report"
	"gitops-build/internal/verify"
)

// published is what one of a push's tags points at now.
type published struct {
	tag string
	// artifact is nil if the tag holds something that Flux could not use.
	artifact *oci.Artifact
	// set is the artifact's objects, unless unreadable says why not.
	set        manifest.Set
	unreadable error
	// holds is true if the artifact has the content to publish.
	holds bool
}

// prepare renders and checks a target, and decides its release. It sends nothing.
func (p *Pipeline) prepare(ctx context.Context, t config.Target, outcome *report.Target, options PushOptions) (*release, error) {
	_, tags, immutable, err := p.destination(ctx, t)
	if err != nil {
		return nil, err
	}
	location, err := pushLocation(t)
	if err != nil {
		return nil, err
	}
	rel := &release{tags: tags}
	if t.SignKey != "" {
		// Opening a key is slow by design.
		if rel.key, err = p.keys.Do(t.SignKey, func() (*oci.SigningKey, error) { return oci.LoadSigningKey(host.From(ctx), t.SignKey) }); err != nil {
			return nil, err
		}
	}
	r, err := p.renderToPublish(ctx, report.Push, t, outcome)
	if err != nil {
		return nil, err
	}
	if r.Kind == render.Artifact {
		return nil, fault.Errorf("it is an artifact, and a push would lose its digest and its signatures").WithFix("use gitops-build promote")
	}
	if err := p.checkTags(ctx, r); err != nil {
		return nil, err
	}
	if err := r.checkPlaintext(finding.Error); err != nil || outcome.Findings.Blocking() {
		return nil, err
	}
	if rel.repo, err = oci.Open(ctx, location, p.Access); err != nil {
		return nil, err
	}
	existing, err := p.existing(ctx, r, rel, immutable)
	if err != nil {
		return nil, err
	}
	var previous manifest.Set
	if len(existing) > 0 {
		previous = existing[0].set
	}
	sealed, err := r.sealToStore(previous)
	if err != nil {
		return nil, err
	}
	if err := p.describePush(r, rel, existing); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(existing, func(e published) bool { return e.holds }); i >= 0 && !options.Force {
		rel.artifact = existing[i].artifact
	} else if err := p.pack(ctx, r, rel, sealed); err != nil {
		return nil, err
	}
	rel.checkSubdir(r, existing)
	return rel, rel.keepImmutable(existing, immutable, outcome)
}

// fetchTags returns the tags of a release that exist.
func (rel *release) fetchTags(ctx context.Context) ([]published, error) {
	var found []published
	for _, tag := range rel.tags {
		switch artifact, err := rel.repo.Fetch(rel.repo.ForPush(ctx), tag); {
		case oci.IsNotFound(err):
		case errors.Is(err, oci.ErrForeign):
			found = append(found, published{tag: tag, unreadable: err})
		case err != nil:
			return nil, err
		default:
			found = append(found, published{tag: tag, artifact: artifact})
		}
	}
	return found, nil
}

// existing returns the tags that exist. Only the first and the immutable ones can hold the content.
func (p *Pipeline) existing(ctx context.Context, r *rendered, rel *release, immutable []string) ([]published, error) {
	found, err := rel.fetchTags(ctx)
	for i := range found {
		e := &found[i]
		mayHold := i == 0 || slices.Contains(immutable, e.tag)
		if e.artifact == nil {
			continue
		}
		if len(r.target.Recipients) == 0 && e.artifact.Holds(r.Set, r.layout()) {
			e.holds = mayHold
		} else if e.set, _, e.unreadable = p.renderer.Artifact(ctx, e.artifact, r.target.Subdir); mayHold {
			sealed, err := r.seal(e.set)
			if err != nil {
				return nil, err
			}
			e.holds = e.artifact.Holds(sealed, r.layout())
		}
	}
	return found, err
}

// describePush warns of what would go wrong at any of the tags, and reports the changes to the first.
func (p *Pipeline) describePush(r *rendered, rel *release, existing []published) error {
	for _, e := range existing {
		if e.unreadable != nil {
			r.report(finding.New(finding.DangerousRemoval,
				"it is not known which objects this removes: %v", e.unreadable).WithFix("check that the tag %s is meant to be replaced", e.tag))
		}
		r.report(check.Removals(e.set, r.Set, r.ClusterKinds)...)
		r.report(stages.Moves(e.set, r.Set)...)
	}
	for _, e := range existing[min(1, len(existing)):] {
		if len(e.set) == 0 || e.holds {
			continue
		}
		// Only the dangers of this comparison are reported.
		other := p.newRendered(r.target, r.Result, &report.Target{})
		if err := p.compareStored(other, e.set, verify.Options{}); err != nil {
			return err
		}
		r.report(check.Immutable(other.outcome.Dangers, r.Set)...)
	}
	first := published{tag: rel.tags[0]}
	if len(existing) > 0 {
		first = existing[0]
	}
	if r.outcome.Against = rel.repo.Location.At(first.tag); first.holds {
		return nil
	}
	err := p.compareStored(r, first.set, verify.Options{})
	r.report(check.Immutable(r.outcome.Dangers, r.Set)...)
	return err
}

// checkSubdir warns if a tag has its objects in a directory that the new artifact lacks.
func (rel *release) checkSubdir(r *rendered, existing []published) {
	for _, e := range existing {
		if e.artifact == nil || e.artifact.Digest() == rel.artifact.Digest() {
			continue
		}
		// A Kustomization that reads the root finds the objects anywhere beneath it.
		if before, isOurs := e.artifact.Subdir(); isOurs && before != "." {
			if after, isOurs := rel.artifact.Subdir(); isOurs && after != before {
				r.report(finding.New(finding.PathMissing, "the tag %s has its objects in %s, and the new artifact has them in %s", e.tag, before, after).
					WithFix("keep --subdir as it was, or change the path of the Flux Kustomization too"))
			}
		}
	}
}

func (p *Pipeline) pack(ctx context.Context, r *rendered, rel *release, sealed manifest.Set) error {
	annotations, err := p.annotations(ctx, r)
	if err != nil {
		return err
	}
	rel.isNew = true
	r.report(check.Rotated(r.unstable)...)
	rel.artifact, err = oci.Pack(sealed, r.layout(), annotations)
	return err
}

// keepImmutable leaves each immutable tag that exists where it is, and notes the other tags that move.
func (rel *release) keepImmutable(existing []published, immutable []string, outcome *report.Target) error {
	for _, e := range existing {
		switch {
		case !slices.Contains(immutable, e.tag):
			if e.artifact != nil && e.artifact.Digest() != rel.artifact.Digest() {
				rel.moves = append(rel.moves, report.Move{Tag: e.tag, From: e.artifact.Digest()})
			}
		case !e.holds:
			outcome.Refused = true
			return fault.Errorf("the immutable tag %s already holds other content", rel.repo.Location.At(e.tag)).WithFix("publish this under a new tag")
		case e.artifact.Digest() != rel.artifact.Digest():
			rel.pinned = append(rel.pinned, e.artifact)
			rel.tags = slices.DeleteFunc(rel.tags, func(tag string) bool { return tag == e.tag })
		}
	}
	return nil
}
