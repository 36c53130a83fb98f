package pipeline

import (
	"context"

	"gitops-build/internal/lock"
	"gitops-build/internal/report"
)

// Lock pins what the targets download. With update, each version range, branch and URL gets its newest content.
// Only an update of the whole config drops entries, since another command's flags may need them.
// It returns a line for each entry that came, went or moved.
func (s *Session) Lock(ctx context.Context, update bool) (report.Run, []string) {
	if err := s.renderer.Lock.Err; err != nil {
		return failed(commandLock, err), nil
	}
	writing := *s
	writing.renderer.Cache = nil
	writing.renderer.Lock.IsWriting = true
	writing.renderer.Lock.Update = update

	r := s.start(commandLock)
	pins := each(ctx, r, func(ctx context.Context, t *targetRun) (lock.Pins, error) {
		sources, err := writing.renderer.Pins(ctx, t.Target)
		if err != nil {
			return sources, err
		}
		manifests, err := writing.committed().Pins(ctx, t.Target)
		return lock.Join(sources, manifests), err
	})
	s.noteUnchecked(r, s.selection)
	if r.hasFailed() {
		return r.report(), nil
	}
	changes, err := lock.Save(ctx, s.project.Beside(lock.Name), lock.Join(pins...), s.lockMode(update))
	return r.finish(err), changes
}

func (s *Session) lockMode(update bool) lock.Mode {
	isWholeConfig := s.project.All && s.project.File != "" && len(s.project.LeftOut) == 0 && !s.selection.SkipsAny()
	switch {
	case update && isWholeConfig:
		return lock.Replace
	case update:
		return lock.Move
	}
	return lock.Add
}
