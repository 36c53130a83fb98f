package flux

import (
	"context"
	"encoding/json"
	"slices"

	"gitops-build/internal/cache"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
)

// ReleaseCache keeps the objects of HelmReleases under a digest of all that they are rendered from.
type ReleaseCache = cache.Table[storedRelease, *storedRelease]

// storedRelease is all that install adds to a release.
type storedRelease struct {
	Objects  manifest.Set
	Findings finding.List
	APIs     apiUse
	Helm     helm.Summary
}

func (s *storedRelease) Blobs() []*[]byte { return slices.Concat(s.Objects.Blobs(), s.Helm.Blobs()) }

// inspect is install for a release whose objects nothing changes afterwards. It prints them, and uses the cache.
func (r *release) inspect(ctx context.Context, request helm.Request) (err error) {
	key := r.cacheKey(request)
	isRendered := false
	render := func() (*storedRelease, bool) {
		isRendered = true
		known := len(r.findings)
		var drafts []manifest.Draft
		if drafts, err = r.install(ctx, request); err != nil {
			return nil, false
		}
		r.printed = manifest.Finish(drafts)
		rendered := r.releases[0]
		r.isCacheable = key != "" && rendered.MayBeStored() && !r.vault.Used() && !r.helm.Vault.Shows(r.printed)
		if !r.isCacheable {
			return nil, false
		}
		findings := slices.Clone(r.findings[known:])
		return &storedRelease{Objects: r.printed, Findings: findings, APIs: r.apiUse, Helm: rendered.Summary()}, true
	}
	if key == "" {
		render()
		return err
	}
	stored := r.round.Releases.Do(key, render)
	if !isRendered {
		r.recall(request, stored)
	}
	if r.isCacheable {
		r.releases[0].CacheKey = key
	}
	return err
}

// cacheKey returns "" if a decrypted or a generated value may go into the release.
func (r *release) cacheKey(request helm.Request) string {
	if r.round.Releases == nil || r.hasPrivateInput || r.hasPrivateSource() || r.vault.Used() {
		return ""
	}
	ofRender := r.helm.CacheKey(request)
	// The request has the values.
	spec := r.Spec
	spec.Values = nil
	settings, err := json.Marshal([]any{
		spec, r.id, r.Namespace, r.isRemote, r.postRenderStrategy(), r.round.flux().Version, r.valuesFiles.Findings,
	})
	if ofRender == "" || err != nil {
		return ""
	}
	return "release " + cache.Digest(append(settings, ofRender...))
}

// hasPrivateSource reports whether the chart's address or name, which findings quote, may hold a decrypted value.
func (r *release) hasPrivateSource() bool {
	source, helmChart := r.chartOrigin()
	isPrivate := func(object *appliedObject) bool { return object != nil && object.isPrivate() }
	return isPrivate(helmChart) || isPrivate(r.round.find(source))
}

// recall gives the release what install would.
func (r *release) recall(request helm.Request, stored *storedRelease) {
	r.printed = stored.Objects
	r.isCacheable = true
	r.findings = append(r.findings, stored.Findings...)
	r.apiUse = stored.APIs
	r.noteRendered(r.helm.Recall(request, stored.Helm))
	for _, object := range r.printed {
		if object.ID.IsCore("Secret") {
			r.vault.RedactInErrors(object.Fields())
		}
	}
}
