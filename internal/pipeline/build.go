package pipeline

import (
	"context"

	"gitops-build/internal/committed"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/report"
)

// Build renders every target, and writes the objects only if all have rendered.
func (s *Session) Build(ctx context.Context, d Destination) report.Run {
	if err := s.refusePlaceholders("build"); err != nil {
		return failed(commandBuild, err)
	}
	places, err := s.outputsIn(d)
	if err != nil {
		return failed(commandBuild, err)
	}
	guard := committed.NewGuard(places)
	r := s.start(commandBuild)
	outputs := each(ctx, r, func(ctx context.Context, t *targetRun) (manifestdir.Output, error) {
		return s.buildTarget(ctx, t, places[t.index], guard)
	})
	s.noteUnchecked(r, s.selection)
	if r.hasFailed() || StopsBuild(r.report()) {
		return r.report()
	}
	var built []manifestdir.Output
	for i, t := range r.targets {
		if !t.outcome.Skipped {
			built = append(built, outputs[i])
		}
	}
	return r.finish(s.write(d, built))
}

// StopsBuild reports whether a finding kept build from writing. Other findings,
// even errors, leave the objects worth looking at.
func StopsBuild(run report.Run) bool {
	return run.HasError(finding.EmptyOutput, finding.PlaintextSecret, finding.SecretUntraced)
}

// buildTarget returns an output with the target's objects in it, sealed if the target has recipients.
func (s *Session) buildTarget(
	ctx context.Context, t *targetRun, output manifestdir.Output, guard committed.Guard,
) (manifestdir.Output, error) {
	after, err := s.render(ctx, t, t.Target)
	if err != nil {
		return output, err
	}
	if err := guard.Check(t.Target, after.Origin); err != nil {
		return output, err
	}
	if len(t.Recipients) == 0 {
		output.Set = after.Objects
		return output, nil
	}
	// Existing files are read only to reuse their ciphertext, so a read error is ignored.
	previous, _ := s.committed().ReadFiles(t.Target, output.Path)
	output.Set, err = s.sealToStore(ctx, t, after, previous)
	return output, err
}
