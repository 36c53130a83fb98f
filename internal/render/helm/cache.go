package helm

import (
	"encoding/json"
	"slices"

	"gitops-build/internal/cache"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/generated"
	"gitops-build/internal/secret"
)

// CacheKey is equal for two requests that render alike in any run, if the result MayBeStored.
// It is "" for a request that Render must see.
func (r Renderer) CacheKey(request Request) string {
	request = r.complete(request)
	settings, err := request.key()
	_, hasCiphertext := secret.StrayCiphertext(request.Values)
	if err != nil || hasCiphertext || request.Chart.CheckAbsentFiles(settings) != nil || r.mayUseSecrets(request) {
		return ""
	}
	var outside Cluster
	if r.Cluster != nil {
		if outside, err = r.Cluster(); err != nil {
			return ""
		}
	}
	c := request.Chart
	around, _ := json.Marshal([]any{ // It holds only strings and numbers.
		request.File, request.Line, request.IsTarget, request.AskedVersion, request.CRDsSetting,
		c.DigestWithSubcharts(), c.Folder, r.chartFindings(request), r.Generated != nil, len(outside), APIsOf(outside),
	})
	return string(settings) + string(around)
}

// mayUseSecrets reports whether the render of a request must tell the vault, or the file of generated values, of it.
func (r Renderer) mayUseSecrets(request Request) bool {
	isOwn := func(value generated.Value) bool { return value.Release == request.label() }
	if r.Generated != nil && (r.Generated.Fill || slices.ContainsFunc(r.Generated.Values, isOwn)) {
		return true
	}
	return r.Vault.Used() && r.Vault.Holds([]any{request.Values, request.Defaults, request.Name, request.Namespace})
}

// MayBeStored reports whether every run renders the release alike, and no secret has gone into it.
func (r Rendered) MayBeStored() bool {
	mayHaveFound := r.UsesLookup && len(r.trial.cluster) > 0
	// A chart's own checks are turned off for altered secrets.
	return !r.IsUnstable && !r.IsUnrepeatable && len(r.Generated) == 0 && !mayHaveFound && !r.trial.vault.Alters()
}

// Summary is what a cache keeps of a Rendered, beside the objects and the findings.
type Summary struct {
	OmittedCRDs  manifest.Set
	OmittedTexts []omittedText
}

type omittedText struct {
	cache.Blob
	Kind manifest.ID
}

// Blobs makes it a cache.Value.
func (s *Summary) Blobs() []*[]byte {
	blobs := s.OmittedCRDs.Blobs()
	for i := range s.OmittedTexts {
		blobs = append(blobs, &s.OmittedTexts[i].Data)
	}
	return blobs
}

// Summary is for a release that MayBeStored.
func (r Rendered) Summary() Summary {
	summary := Summary{OmittedCRDs: manifest.Finish(r.OmittedCRDs).CRDs()}
	for kind, text := range r.OmittedCRDTexts {
		summary.OmittedTexts = append(summary.OmittedTexts, omittedText{Blob: cache.Blob{Data: text}, Kind: kind})
	}
	return summary
}

// Recall is Render for a release whose objects and findings come from a cache.
func (r Renderer) Recall(request Request, summary Summary) Rendered {
	rendered := r.describe(r.complete(request))
	rendered.OmittedCRDs = summary.OmittedCRDs.Heads()
	rendered.OmittedCRDTexts = map[manifest.ID][]byte{}
	for _, text := range summary.OmittedTexts {
		rendered.OmittedCRDTexts[text.Kind] = text.Data
	}
	return rendered
}
