package helm

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"gitops-build/internal/cache"
	"gitops-build/internal/chart"
	"gitops-build/internal/manifest"
)

// APIsOf returns what the CRDs among some objects serve, as group/version and group/version/Kind.
func APIsOf(objects []manifest.Draft) []string {
	var apis []string
	for _, draft := range objects {
		for _, version := range manifest.GetMaps(draft.Fields, "spec", "versions") {
			if draft.ID().IsCRD() && version["served"] != false {
				api := manifest.GetString(draft.Fields, "spec", "group") + "/" + manifest.GetString(version, "name")
				apis = append(apis, api, api+"/"+manifest.GetString(draft.Fields, "spec", "names", "kind"))
			}
		}
	}
	return apis
}

// ListsAPIs reports whether a template takes .Capabilities.APIVersions as a list. MissingAPIs then does not tell what
// it looks for.
func (r Rendered) ListsAPIs() bool {
	const field = "Capabilities.APIVersions"
	return slices.ContainsFunc(r.Chart.Templates(), func(text []byte) bool {
		return bytes.Count(text, []byte(field)) > bytes.Count(text, []byte(field+".Has"))
	})
}

// CRDsIn returns the text of each document in the crds directories of a chart and its subcharts.
func CRDsIn(c *chart.Chart) [][]byte {
	var texts [][]byte
	for _, file := range c.Helm(chart.AsHelm).CRDObjects() {
		for _, document := range manifest.Split(file.Filename, file.File.Data) {
			texts = append(texts, document.Text)
		}
	}
	return texts
}

// CRDs returns the text of each CRD of a release, also of those that it leaves out. They are cached by the chart's
// digest and the release's settings. If the release does not render, they are those of its crds directories.
func (r Renderer) CRDs(ctx context.Context, request Request) [][]byte {
	settings, err := json.Marshal([]any{request.Release, r.KubeVersion, r.APIVersions, r.version()})
	if err != nil {
		return CRDsIn(request.Chart)
	}
	key := "crds " + cache.BuildID() + request.Chart.DigestWithSubcharts() + string(settings)
	var texts [][]byte
	if data, isCached := r.Cache.Get(key); isCached && json.Unmarshal(data, &texts) == nil {
		return texts
	}
	request.IncludeCRDs = true
	rendered, err := r.Render(ctx, request)
	if err != nil {
		return CRDsIn(request.Chart)
	}
	for _, document := range rendered.Documents {
		if slices.ContainsFunc(document.Drafts, func(draft manifest.Draft) bool { return draft.ID().IsCRD() }) {
			texts = append(texts, document.Whole.Text)
		}
	}
	isPrivate := slices.ContainsFunc(texts, func(text []byte) bool { return r.Vault.Holds(string(text)) })
	mayBeStored := !isPrivate && len(rendered.Generated) == 0 && !rendered.UsesLookup
	if data, err := json.Marshal(texts); err == nil && mayBeStored {
		r.Cache.Put(key, data)
	}
	return texts
}
