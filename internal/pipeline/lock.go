package pipeline

import (
	"context"
	"slices"

	"gitops-build/internal/chart"
	"gitops-build/internal/config"
	"gitops-build/internal/report"
)

// Lock pins the charts that the targets download. With update, each version range gets its newest match.
// Only an update of the whole config drops entries, since another command's flags
// may need them. It returns a line for each entry that came, went or moved.
func (p *Pipeline) Lock(ctx context.Context, update bool) (report.Run, []string) {
	renderer := p.renderer
	if err := renderer.Charts.LockErr; err != nil {
		return report.Run{Command: report.Build, Err: err}, nil
	}
	renderer.Cache, renderer.Charts.Update = nil, update
	keyless := renderer
	keyless.NoDecrypt = true
	pins := make([][]chart.Pin, len(p.project.Targets))
	run := p.run(ctx, report.Build, func(ctx context.Context, i int, t config.Target, _ *report.Target) error {
		// Which charts a target uses does not depend on its secrets, so no key is needed unless a template insists.
		result, err := keyless.Render(ctx, t)
		if err != nil {
			result, err = renderer.Render(ctx, t)
		}
		if err == nil {
			pins[i] = result.Pins
		}
		return err
	})
	if run.Failed() {
		return run, nil
	}
	if old := renderer.Charts.Lock; old != nil && (!update || !p.project.All || len(p.project.LeftOut) > 0 || p.project.File == "") {
		pins = append(pins, old.Charts)
	}
	lock := chart.NewLock(slices.Concat(pins...))
	run.Err = lock.Write(p.project.Beside(chart.LockName))
	return run, lock.Changes(renderer.Charts.Lock)
}
