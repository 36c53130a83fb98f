package pipeline

import (
	"context"
	"slices"

	"gitops-build/internal/chart"
	"gitops-build/internal/report"
)

// Lock pins the charts that the targets download. With update, each version range gets its newest match.
// Only an update of the whole config drops entries, since another command's flags may need them.
// It returns a line for each entry that came, went or moved.
func (s *Session) Lock(ctx context.Context, update bool) (report.Run, []string) {
	old := s.renderer.Charts.Lock
	options := s.renderer.Charts.Options
	if options.LockErr != nil {
		return failed(commandLock, options.LockErr), nil
	}
	options.Update = update
	renderer := s.renderer
	renderer.Cache = nil
	renderer.Charts = chart.NewSource(options, old)
	keyless := renderer
	keyless.NoDecrypt = true

	r := s.start(commandLock)
	pins := each(ctx, r, func(ctx context.Context, t *targetRun) ([]chart.Pin, error) {
		// Which charts a target uses does not depend on its secrets, so no key is needed unless a template insists.
		if pins, err := keyless.Pins(ctx, t.Target); err == nil {
			return pins, nil
		}
		return renderer.Pins(ctx, t.Target)
	})
	s.noteUnchecked(r, s.selection)
	if r.hasFailed() {
		return r.report(), nil
	}
	isWholeConfig := s.project.All && s.project.File != "" && len(s.project.LeftOut) == 0
	if old != nil && (!update || !isWholeConfig) {
		pins = append(pins, old.Charts)
	}
	lock := chart.NewLock(slices.Concat(pins...))
	return r.finish(lock.Write(s.project.Beside(chart.LockName))), lock.Changes(old)
}
