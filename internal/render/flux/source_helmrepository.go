package flux

import (
	"context"
	"path"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/chart"
)

func init() { sources[sourcev1.HelmRepositoryKind] = helmRepository{} }

// helmRepository is a chart repository, or a registry of charts.
type helmRepository struct{ clusterOnly }

func (helmRepository) chartWithin(ctx context.Context, c chartRequest, spec sourcev1.HelmChartSpec) error {
	var repository sourcev1.HelmRepository
	err := c.round.load(c.source, &repository)
	if err != nil {
		return err
	}
	ref := chart.Ref{
		Repository: repository.Spec.URL, Name: spec.Chart, Version: spec.Version, PlainHTTP: repository.Spec.Insecure,
		SkipsPrefixedTags: true,
	}
	if c.into.Chart, err = c.helm.Charts.Remote(ctx, c.round.Files, ref); err != nil {
		return err
	}
	return c.replaceDefaults(spec, "", func(name string) ([]byte, bool, error) {
		data, found := c.into.Chart.File(path.Clean(name))
		return data, found, nil
	})
}
