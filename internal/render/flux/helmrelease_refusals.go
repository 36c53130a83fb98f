package flux

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"

	"gitops-build/internal/chart"
	"gitops-build/internal/finding"
	"gitops-build/internal/fluxinstall"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
)

// reportRefusals reports what Helm renders, and helm-controller then fails to install.
func (r *release) reportRefusals(request helm.Request, rendered helm.Rendered) {
	if len(rendered.OutsideSchemas) > 0 {
		r.reportOutsideSchema(request.Chart.Name(), rendered.OutsideSchemas[0])
	}
	var output [][]byte
	for _, document := range rendered.Documents {
		if document.FromCRDs {
			continue
		}
		output = append(output, document.Whole.Text)
		if len(document.Hook) > 0 && r.postRenderStrategy() == helmv2.PostRenderStrategyNoHooks {
			continue
		}
		if err := document.CheckDuplicateKeys(); err != nil && len(document.Drafts) > 0 {
			id := document.Drafts[0].ID()
			r.report(finding.New(finding.ReleaseRefused, "%s cannot be installed, since helm-controller refuses a "+
				"repeated key in %s: %v", r.id, id, err).In(id.String()).
				WithFix("remove the value that repeats one of the chart's own keys, or correct the template"))
		}
	}
	if size := storedSize(request.Chart, output); size > corev1.MaxSecretSize {
		r.report(finding.New(finding.ReleaseRefused, "%s cannot be installed, since Helm keeps its chart and objects "+
			"in one Secret, and they need %d KiB of its 1024", r.id, size>>10).In("size").
			WithFix("list the files that the templates do not need in the chart's .helmignore, or split the chart"))
	}
}

// reportRepeats reports an object that one stream for the post-renderers has twice. helm-controller labels every
// release with kustomize, which refuses that.
func (r *release) reportRepeats(streams [][]manifest.Draft) {
	type identity struct {
		manifest.ID
		apiVersion string
	}
	for _, stream := range streams {
		first := map[identity]manifest.Draft{}
		for _, draft := range stream {
			key := identity{draft.ID(), manifest.GetString(draft.Fields, "apiVersion")}
			earlier, isRepeat := first[key]
			first[key] = draft
			if !isRepeat || !r.round.InspectsReleases || manifest.GetString(draft.Fields, "metadata", "name") == "" {
				continue
			}
			f := finding.New(finding.ReleaseRefused, "%s cannot be installed, since its chart prints %s twice, "+
				"which helm-controller refuses", r.id, key.ID).In(key.String()).
				WithFix("remove the value that repeats it, or correct %s", draft.Origin)
			// Some versions of Flux leave hooks out.
			hasHook := len(manifest.HookOf(draft))+len(manifest.HookOf(earlier)) > 0
			f.IsUncertain = hasHook && r.Spec.PostRenderStrategy == "" && !r.round.flux().Version.IsKnown()
			r.report(f)
		}
	}
}

// reportOutsideSchema reports a chart whose values schema refers to another document.
func (r *release) reportOutsideSchema(chartName, url string) {
	f := finding.New(finding.SchemaRefused,
		"the values schema of chart %q refers to %s, and Flux 2.10 and later refuse to install such a chart",
		chartName, httpclient.Redact(url)).
		WithFix("use a version of the chart without it, or set disableSchemaValidation under install and upgrade")
	version := r.round.flux().Version
	f.IsUncertain = !version.IsKnown()
	if version.IsBefore(fluxinstall.Flux210) {
		f.Severity = finding.Note
	}
	r.report(f)
}

// storedSize returns about how many bytes Helm's record of a release has: JSON, compressed and then in base64.
// Of a record that fits in a Secret, it returns only some number that does too.
func storedSize(c *chart.Chart, output [][]byte) int {
	objects := bytes.Join(output, nil)
	// Two parts compress at least as well together as apart, and the chart's is the same for each release.
	if size := base64.StdEncoding.EncodedLen(c.CompressedSize() + len(objects)); size <= corev1.MaxSecretSize {
		return size
	}
	record := append(c.Record(), objects...)
	size := base64.StdEncoding.EncodedLen(len(record))
	for _, level := range []int{gzip.BestSpeed, gzip.BestCompression} {
		if size <= corev1.MaxSecretSize {
			break
		}
		size = base64.StdEncoding.EncodedLen(chart.GzipSize(record, level))
	}
	return size
}
