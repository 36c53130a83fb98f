package flux

import (
	"cmp"
	"context"
	"path"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/chart"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/manifest"
)

func init() { sources[sourcev1.OCIRepositoryKind] = ociRepository{} }

// ociRepository is an artifact in a registry.
type ociRepository struct{ clusterOnly }

func (o ociRepository) files(r *round, id manifest.ID, object *appliedObject) (sourceFolder, error) {
	return r.downloadable(absent(id, "is not this repository"), object, o.download), nil
}

func (ociRepository) download(ctx context.Context, r *round, object *appliedObject) (sourceFolder, error) {
	var spec sourcev1.OCIRepositorySpec
	if err := r.decodeSpec(object, &spec, "url", "ref", "layerSelector", "insecure"); err != nil {
		return sourceFolder{}, err
	}
	snapshot, err := r.Fetcher.OCI(ctx, r.Files, spec)
	if err != nil {
		return sourceFolder{}, err
	}
	checkout := r.checkoutOf(snapshot, object.ID(), httpclient.Redact(spec.URL))
	// A layer that is copied is not unpacked by source-controller, so no ignore rule applies.
	if spec.LayerSelector != nil && spec.LayerSelector.Operation == sourcev1.OCILayerCopy {
		return checkout, nil
	}
	return r.artifactOf(checkout, rulesOf(object))
}

func (ociRepository) chartItself(ctx context.Context, c chartRequest) error {
	var repository sourcev1.OCIRepository
	if err := c.round.load(c.source, &repository); err != nil {
		return err
	}
	return c.loadFromRegistry(ctx, repository.Spec)
}

// loadFromRegistry loads the chart of an OCIRepository, which a HelmRelease may also hold inline.
func (c chartRequest) loadFromRegistry(ctx context.Context, spec sourcev1.OCIRepositorySpec) (err error) {
	asked := cmp.Or(spec.Reference, &sourcev1.OCIRepositoryRef{})
	c.noteVerification(spec.Verify != nil)
	home, name := path.Split(strings.TrimRight(spec.URL, "/"))
	ref := chart.Ref{
		Repository: home, Name: name, Version: cmp.Or(asked.Digest, asked.SemVer, asked.Tag, "latest"),
		IsTag: asked.SemVer == "", PlainHTTP: spec.Insecure,
	}
	if !ref.IsTag {
		ref.TagFilter = asked.SemverFilter
	}
	if c.into.Chart, err = c.helm.Charts.Remote(ctx, c.round.Files, ref); err != nil {
		return err
	}
	pin := c.into.Chart.Pin
	if pin.FirstLayer != "" && (spec.LayerSelector == nil || spec.LayerSelector.MediaType == "") {
		c.report(finding.New(finding.LayerUnselected,
			"%s has no layerSelector, so Flux takes the first layer, which is %s and not the chart",
			nameOf(c.source), pin.FirstLayer).
			WithFix("set layerSelector to {mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip, " +
				"operation: copy}"))
	}
	tag := strings.ReplaceAll(pin.Resolved, "_", "+")
	if version := c.into.Chart.Version(); chart.IsExact(tag) && !chart.Satisfies(version, strings.Split(tag, "+")[0]) {
		return fault.Errorf("the tag %s holds version %s of the chart, which Flux refuses", pin.Resolved, version).
			WithFix("publish the chart under its own version")
	}
	if c.round.flux().TracksChartDigests() {
		_, digest, _ := strings.Cut(pin.Manifest, ":")
		c.setBuild(digest[:min(12, len(digest))])
	}
	return nil
}
