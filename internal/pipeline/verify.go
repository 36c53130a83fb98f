package pipeline

import (
	"cmp"
	"context"
	"slices"

	"gitops-build/internal/accepted"
	"gitops-build/internal/cluster"
	"gitops-build/internal/committed"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifestdir"
	"gitops-build/internal/report"
)

// Verify checks each target, and compares it with its committed manifests if it has any.
func (s *Session) Verify(ctx context.Context) report.Run {
	r, _ := s.verify(ctx, false)
	return r.report()
}

// Accept writes the present differences of every target to its file of accepted ones, or writes none.
func (s *Session) Accept(ctx context.Context) report.Run {
	if !slices.ContainsFunc(s.project.Targets, func(t config.Target) bool { return t.Accepted != "" }) {
		return failed(commandVerify, fault.Errorf("--accept has no file to write").
			WithFix("name one with --accepted, or with accepted in %s", config.FileName))
	}
	if err := s.refusePlaceholders("--accept"); err != nil {
		return failed(commandVerify, err)
	}
	release, err := s.lockFiles(ctx, func(t config.Target) string { return t.Accepted })
	if err != nil {
		return failed(commandVerify, err)
	}
	defer release()
	r, results := s.verify(ctx, true)
	if r.isUnfit() {
		r.outcome.HeldBack = true
		return r.report()
	}
	return r.finish(s.writeAccepted(r, results))
}

// verified is a target's State, and its file of accepted differences. Each is nil if there is none.
type verified struct {
	state    *cluster.State
	accepted *accepted.File
}

// verify takes the targets through the stages. With acceptsAll, it accepts every difference.
func (s *Session) verify(ctx context.Context, acceptsAll bool) (*run, []verified) {
	r := s.start(commandVerify)
	results := each(ctx, r, func(ctx context.Context, t *targetRun) (verified, error) {
		return s.verifyTarget(ctx, t, acceptsAll)
	})
	s.noteUnchecked(r, s.selection)
	r.warnOfIdleRules()
	s.warnOfOrphans(r)
	s.validate(ctx, r, afterSides(results, func(v verified) *cluster.State { return v.state }))
	return r, results
}

func (s *Session) verifyTarget(ctx context.Context, t *targetRun, acceptsAll bool) (verified, error) {
	store := s.committed()
	// The manifests settle how the target is rendered, but a failure of the target itself says more than theirs.
	manifests, manifestsErr := store.Read(ctx, t.Target)
	t.noteFilesRead(manifests.Origin)
	state, err := s.renderOrPull(ctx, committed.AsCompared(t.Target, manifests))
	if err != nil {
		return verified{}, err
	}
	if err := state.RootFailure(); err != nil {
		return verified{}, err
	}
	after := cluster.NewIndex(state)
	if err := t.checkRendered(ctx, after); err != nil {
		return verified{}, err
	}
	result := verified{state: after.State}
	err = cmp.Or(s.checkAsPush(ctx, t, after.State), manifestsErr, store.CheckSettings(t.Target, manifests))
	if err != nil || t.Manifests == "" {
		return result, err
	}
	// The objects of a unit that has failed would pass for drift.
	if state.HasFailedUnit() && t.outcome.Findings.Blocking() {
		return result, nil
	} else if state.HasFailedUnit() {
		return result, state.UnitErrors()
	}
	t.report(after.Mask, manifests.Findings...)
	drift, err := store.CompareAccepting(t.Target, after.State, manifests, acceptsAll)
	t.noteDrift(after.State, drift)
	result.accepted = drift.Accepted
	return result, err
}

// noteDrift adds the comparison with the committed manifests to the report.
func (t *targetRun) noteDrift(state *cluster.State, drift committed.Drift) {
	t.outcome.Against = drift.Against
	t.outcome.Comparison = drift.Comparison
	t.outcome.IsLoose = t.Loose
	t.outcome.Source = "the " + string(state.Origin.Kind)
	if state.Origin.Kind == cluster.FromManifests {
		t.outcome.Source = "the source"
	}
	t.report(state.Mask, drift.Findings...)
}

func (s *Session) writeAccepted(r *run, results []verified) error {
	files := map[string][]byte{}
	var written []*targetRun
	for i, result := range results {
		if result.accepted == nil {
			continue
		}
		disk.RemoveLeftovers(r.targets[i].Accepted)
		data, err := result.accepted.YAML()
		if err != nil {
			return err
		}
		files[r.targets[i].Accepted] = data
		written = append(written, r.targets[i])
	}
	if err := manifestdir.WriteFiles(s.request.Dir, files); err != nil {
		return err
	}
	for _, t := range written {
		t.outcome.AcceptedTo = disk.Rel(s.request.Dir, t.Accepted)
	}
	return nil
}
