package oci

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"

	"gitops-build/internal/fault"
	"gitops-build/internal/host"
)

// Upload stores the artifact under its digest, and moves no tag.
func (r *Repository) Upload(ctx context.Context, artifact *Artifact) error {
	if err := r.upload(ctx, artifact); err != nil {
		return fmt.Errorf("cannot upload to %s: %w", r.Location.URL(), r.explainWrite(err))
	}
	return nil
}

func (r *Repository) upload(ctx context.Context, artifact *Artifact) (err error) {
	target, _ := r.store.(content.Storage)
	if r.Location.IsLayout {
		if target, err = r.layout.blobs(); err != nil {
			return err
		}
	}
	for _, b := range artifact.blobs {
		exists, err := target.Exists(ctx, b.Descriptor)
		if err == nil && !exists {
			err = push(ctx, target, b)
		}
		if err != nil {
			return err
		}
	}
	// Always sent: a run that died may have stored it and not listed it as a referrer.
	if err := push(ctx, target, artifact.manifest); err != nil || !r.Location.IsLayout {
		return err
	}
	return r.list(ctx, artifact, tagging{})
}

func push(ctx context.Context, target content.Pusher, b blob) error {
	if err := target.Push(ctx, b.Descriptor, bytes.NewReader(b.data)); !errors.Is(err, errdef.ErrAlreadyExists) {
		return err
	}
	return nil
}

// list changes the index of a layout, and reads it again.
func (r *Repository) list(ctx context.Context, artifact *Artifact, tag tagging) error {
	if err := r.layout.list(ctx, artifact.manifest.Descriptor, tag); err != nil {
		return err
	}
	store, err := r.layout.open(ctx)
	if err == nil {
		r.store = store
	}
	return err
}

func (r *Repository) explainWrite(err error) error {
	if r.Location.IsLayout {
		return fault.Errorf("%w", fault.Bare(err)).WithFix("name a directory that can be written")
	}
	return Explain(err)
}

// ErrTagTaken is the error of TagOnce for a tag that points at another artifact.
var ErrTagTaken = errors.New("it points at another artifact")

// tagging asks for a tag. The zero value asks for none.
type tagging struct {
	name string
	// isOnce forbids moving the tag from another artifact.
	isOnce bool
}

// Tag points a tag at an artifact that the repository holds, unless it points there already.
func (r *Repository) Tag(ctx context.Context, artifact *Artifact, tag string) error {
	return r.setTag(ctx, artifact, tagging{name: tag})
}

// TagOnce is Tag for a tag that must never move. Of two runs that set it in a layout, only one succeeds.
// A registry has no such guarantee, so the tag is only looked at once more, just before it is set.
func (r *Repository) TagOnce(ctx context.Context, artifact *Artifact, tag string) error {
	return r.setTag(ctx, artifact, tagging{name: tag, isOnce: true})
}

func (r *Repository) setTag(ctx context.Context, artifact *Artifact, tag tagging) error {
	current, err := r.store.Resolve(ctx, tag.name)
	registry, isRegistry := r.store.(*remote.Repository)
	switch {
	case err == nil && current.Digest == artifact.manifest.Digest:
		return nil
	case err == nil && tag.isOnce:
		return ErrTagTaken
	case tag.isOnce && !IsNotFound(err):
		// It is not known whether the tag is free, so that error stands.
	case isRegistry:
		err = tagInRegistry(ctx, registry, artifact, tag.name)
	default:
		err = r.list(ctx, artifact, tag)
	}
	if err != nil && !errors.Is(err, ErrTagTaken) {
		return fmt.Errorf("cannot set %s: %w", r.Location.At(tag.name), r.explainWrite(err))
	}
	return err
}

func tagInRegistry(ctx context.Context, registry *remote.Repository, artifact *Artifact, tag string) error {
	// The manifest is sent again, since some registries do not serve one that has no tag yet.
	if err := registry.PushReference(ctx, artifact.manifest.Descriptor, bytes.NewReader(artifact.manifest.data), tag); err != nil {
		return err
	}
	return readBack(ctx, func() error {
		current, err := registry.Resolve(ctx, tag)
		if err == nil && current.Digest != artifact.manifest.Digest || IsNotFound(err) {
			return fault.Errorf("the registry took the tag, and %w: it points at %s", errNotServed, cmp.Or(current.Digest, "nothing")).
				WithFix("check that no other job pushes there, and that the registry lets this tag move")
		}
		return err
	})
}

var errNotServed = errors.New("does not serve it")

// readBack tries a read again for a moment, since a registry may take that long to serve what it has stored.
func readBack(ctx context.Context, read func() error) error {
	err := read()
	wait := host.From(ctx).Backoff
	for retries := 3; retries > 0 && errors.Is(err, errNotServed) && ctx.Err() == nil; retries-- {
		time.Sleep(wait)
		wait *= 3
		err = read()
	}
	return err
}
