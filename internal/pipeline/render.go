package pipeline

import (
	"context"
	"errors"

	"gitops-build/internal/chart"
	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/oci"
	"gitops-build/internal/publish"
)

// render renders or pulls a target with some settings, and runs the checks that need only its State.
// It fails if any unit does, so that no part is ever missing from what is stored.
func (s *Session) render(ctx context.Context, t *targetRun, settings config.Target) (*cluster.Index, error) {
	state, err := s.renderOrPull(ctx, settings)
	if err != nil {
		return nil, err
	}
	if err := state.UnitErrors(); err != nil {
		return nil, err
	}
	index := cluster.NewIndex(state)
	return index, t.checkRendered(ctx, index)
}

// renderToPublish is render for a target as its artifact will hold it.
func (s *Session) renderToPublish(ctx context.Context, t *targetRun, settings config.Target) (*cluster.Index, error) {
	index, err := s.render(ctx, t, publish.AsPublished(settings))
	// The artifact leaves every variable to Flux.
	t.outcome.Placeholders = nil
	return index, err
}

// renderOrPull takes an address in a registry for a chart's, and if that fails, for an artifact's.
func (s *Session) renderOrPull(ctx context.Context, t config.Target) (*cluster.State, error) {
	if t.Artifact == "" {
		return s.renderer.RenderPartly(ctx, t)
	}
	source := publish.Source{URL: t.Artifact, Access: s.options.Access}
	if t.File != "" {
		// A config file must not send an artifact's credentials to the host of a chart.
		source.Access.Creds = ""
	}
	var chartErr error
	// An address that is wrong fails as a chart's.
	if location, _ := oci.ParseLocation(t.Artifact); !location.IsLayout {
		state, err := s.renderer.Render(ctx, t)
		if err == nil || s.options.Offline || len(t.ChartOnly) > 0 {
			return state, err
		}
		chartErr = err
	}
	_, artifact, err := source.Fetch(ctx)
	switch {
	case oci.IsNotFound(err) && t.Version == "" && errors.Is(chartErr, chart.ErrNoVersion):
		return nil, fault.Errorf("%s has no tag latest, and none that is a released version", t.DisplayPath).
			WithFix("add the tag to the address, as in %s:TAG", t.DisplayPath)
	case chartErr != nil && isMeantAsChart(source, artifact, err):
		return nil, chartErr
	case err != nil:
		return nil, err
	}
	return s.renderer.Artifact(ctx, artifact, t)
}

// isMeantAsChart reports whether the answer to a pull gives no reason to think that an artifact was meant.
func isMeantAsChart(source publish.Source, artifact *oci.Artifact, pullErr error) bool {
	if pullErr == nil {
		return !artifact.IsFlux()
	}
	return errors.Is(pullErr, oci.ErrForeign) || source.Access.Creds == ""
}
