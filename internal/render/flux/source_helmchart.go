package flux

import (
	"context"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
)

func init() { sources[sourcev1.HelmChartKind] = helmChart{} }

// helmChart names one chart of another source.
type helmChart struct{ clusterOnly }

func (helmChart) chartItself(ctx context.Context, c chartRequest) error {
	var object sourcev1.HelmChart
	if err := c.round.load(c.source, &object); err != nil {
		return err
	}
	c.noteVerification(object.Spec.Verify != nil)
	ref := object.Spec.SourceRef
	c.source = sourceID(ref.Kind, c.source.Namespace, ref.Name)
	return sourceOf(c.source).chartWithin(ctx, c, object.Spec)
}
