package oci

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"gitops-build/internal/memo"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
)

// Published describes one artifact of a repository.
type Published struct {
	Digest      string
	Tags        []string
	Annotations map[string]string
	// Created is zero if the artifact does not say.
	Created  time.Time
	IsSigned bool

	top ocispec.Descriptor
	// isAttached is true for a signature or an attestation.
	isAttached bool
}

// signatureTag finds the tags that hold what is attached to an artifact. They also show an artifact that has lost its own tags.
var signatureTag = regexp.MustCompile(`^sha256-([0-9a-f]{64})(\.\w+)?$`)

const maxRequestsAtOnce = 8

// History returns the repository's artifacts, newest first. With a key, only its signatures count.
func (r *Repository) History(ctx context.Context, key *PublicKey) ([]*Published, error) {
	all, err := r.history(ctx, key)
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", r.Location.URL(), Explain(err))
	}
	all = slices.DeleteFunc(all, func(p *Published) bool { return p.isAttached })
	slices.SortFunc(all, func(a, b *Published) int {
		return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(a.Digest, b.Digest))
	})
	return all, nil
}

func (r *Repository) history(ctx context.Context, key *PublicKey) ([]*Published, error) {
	references, isLegacySigned, err := r.references(ctx)
	if err != nil {
		return nil, err
	}
	tops := make([]ocispec.Descriptor, len(references))
	err = each(len(references), func(i int) (err error) {
		// It may have been deleted since it was listed.
		if tops[i], err = r.store.Resolve(ctx, references[i]); IsNotFound(err) {
			return nil
		}
		return err
	})
	var all []*Published
	byDigest := map[digest.Digest]*Published{}
	for i, top := range tops {
		if byDigest[top.Digest] == nil && top.Digest != "" {
			byDigest[top.Digest] = &Published{Digest: top.Digest.String(), Tags: []string{}, top: top, IsSigned: isLegacySigned[top.Digest.String()]}
			all = append(all, byDigest[top.Digest])
		}
		if top.Digest != "" && references[i] != top.Digest.String() {
			byDigest[top.Digest].Tags = append(byDigest[top.Digest].Tags, references[i])
		}
	}
	if err != nil {
		return nil, err
	}
	return all, each(len(all), func(i int) error { return r.describe(ctx, all[i], key) })
}

// references returns each tag of an artifact, and the digest of each that is known otherwise.
func (r *Repository) references(ctx context.Context) (references []string, isLegacySigned map[string]bool, err error) {
	lister, exists := r.store.(registry.TagLister)
	if !exists {
		return nil, nil, errdef.ErrNotFound
	}
	tags, err := registry.Tags(ctx, lister)
	isLegacySigned = map[string]bool{}
	for _, tag := range tags {
		if match := signatureTag.FindStringSubmatch(tag); match != nil {
			tag = "sha256:" + match[1]
			isLegacySigned[tag] = isLegacySigned[tag] || match[2] == ".sig"
		}
		references = append(references, tag)
	}
	if r.Location.IsLayout && err == nil {
		var index ocispec.Index
		index, err = r.layout.index()
		for _, entry := range index.Manifests {
			if tagOf(entry) == "" {
				references = append(references, entry.Digest.String())
			}
		}
	}
	slices.Sort(references)
	return slices.Compact(references), isLegacySigned, err
}

func (r *Repository) describe(ctx context.Context, p *Published, key *PublicKey) error {
	_, parsed, err := FetchManifest(ctx, r.store, p.top)
	if err != nil {
		return err
	}
	p.Annotations, p.isAttached = parsed.Annotations, parsed.Subject != nil || len(p.Tags) == 0 && parsed.Config.MediaType != configType
	p.Created, _ = time.Parse(time.RFC3339, p.Annotations[ocispec.AnnotationCreated]) // Without a time, it comes last.
	artifact := &Artifact{manifest: blob{Descriptor: p.top}}
	switch {
	case p.isAttached:
	case key != nil:
		p.IsSigned, err = r.Signed(ctx, artifact, key)
	case !p.IsSigned:
		_, p.IsSigned, err = r.hasBundle(ctx, artifact, nil)
	}
	return err
}

func each(n int, work func(i int) error) error {
	errs := make([]error, n)
	memo.Parallel(maxRequestsAtOnce, n, func(i int) { errs[i] = work(i) })
	return cmp.Or(errs...)
}
