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
)

func init() { sources[sourcev1.OCIRepositoryKind] = ociRepository{} }

// ociRepository is an artifact in a registry.
type ociRepository struct{ clusterOnly }

func (ociRepository) chartItself(ctx context.Context, c chartRequest) error {
	var repository sourcev1.OCIRepository
	err := c.round.load(c.source, &repository)
	if err != nil {
		return err
	}
	spec := repository.Spec
	asked := cmp.Or(spec.Reference, &sourcev1.OCIRepositoryRef{})
	if asked.SemverFilter != "" && asked.Digest == "" {
		return fault.Errorf("%s has a semverFilter, which cannot be followed here", nameOf(c.source)).
			WithFix("give a tag or a plain range")
	}
	c.noteVerification(spec.Verify != nil)
	home, name := path.Split(strings.TrimRight(spec.URL, "/"))
	ref := chart.Ref{
		Repository: home, Name: name, Version: cmp.Or(asked.Digest, asked.SemVer, asked.Tag, "latest"),
		IsTag: asked.SemVer == "", PlainHTTP: spec.Insecure,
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
	_, digest, _ := strings.Cut(pin.Manifest, ":")
	c.setBuild(digest[:min(12, len(digest))])
	return nil
}
