package pipeline

import (
	"context"

	"gitops-build/internal/cluster"
	"gitops-build/internal/committed"
	"gitops-build/internal/config"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/report"
)

// Update rewrites the committed manifests of every target, or of none.
func (s *Session) Update(ctx context.Context) report.Run {
	outputs, err := s.outputsToUpdate(ctx)
	if err != nil {
		return failed(commandUpdate, err)
	}
	release, err := s.lockFiles(ctx, func(t config.Target) string { return t.Manifests })
	if err != nil {
		return failed(commandUpdate, err)
	}
	defer release()
	guard := committed.NewGuard(outputs)
	r := s.start(commandUpdate)
	results := each(ctx, r, func(ctx context.Context, t *targetRun) (updated, error) {
		return s.updateTarget(ctx, t, outputs[t.index], guard)
	})
	s.noteUnchecked(r, s.selection)
	s.warnOfOrphans(r)
	s.validate(ctx, r, afterSides(results, func(u updated) *cluster.State { return u.state }))
	if r.isUnfit() {
		r.outcome.HeldBack = true
		return r.report()
	}
	return r.finish(s.writeUpdates(r, results))
}

// outputsToUpdate returns where each target's manifests go.
func (s *Session) outputsToUpdate(ctx context.Context) ([]manifestdir.Output, error) {
	if err := s.refusePlaceholders("--update"); err != nil {
		return nil, err
	}
	outputs, err := s.committed().Outputs()
	rendersAll := s.project.All && !s.selection.SkipsAny()
	if err != nil || s.project.File == "" || rendersAll {
		return outputs, err
	}
	// The targets that this run does not render have sources too.
	return outputs, s.committed().CheckAllTargets(ctx, committed.NewGuard(outputs))
}

// updated is a target's State, and what to write for it. The output has no path if there is nothing to write.
type updated struct {
	state  *cluster.State
	output manifestdir.Output
}

func (s *Session) updateTarget(
	ctx context.Context, t *targetRun, output manifestdir.Output, guard committed.Guard,
) (updated, error) {
	after, err := s.render(ctx, t, t.Target)
	if err != nil {
		return updated{}, err
	}
	result := updated{state: after.State, output: output}
	if err := guard.Check(t.Target, after.Origin); err != nil {
		return result, err
	}
	if t.Manifests == "" {
		return result, s.checkAsPush(ctx, t, after.State)
	}
	previous, err := s.committed().ReadToReplace(t.Target, output)
	if err != nil {
		return result, err
	}
	drift, err := s.committed().Compare(t.Target, after.State, previous)
	t.noteDrift(after.State, drift)
	if err != nil {
		return result, err
	}
	result.output.Set, err = s.sealToStore(ctx, t, after, previous)
	return result, err
}

func (s *Session) writeUpdates(r *run, results []updated) error {
	var outputs []manifestdir.Output
	for _, result := range results {
		if result.output.Path != "" {
			outputs = append(outputs, result.output)
		}
	}
	if err := manifestdir.Write(s.request.Dir, outputs...); err != nil {
		return err
	}
	for i, result := range results {
		r.targets[i].outcome.Updated = result.output.Path != ""
	}
	return nil
}
