package pipeline

import (
	"context"
	"path/filepath"

	"gitops-build/internal/check"
	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/finding"
	"gitops-build/internal/report"
	"gitops-build/internal/secret"
)

// targetRun is one target of a run, and what will be reported of it. One goroutine works on it at a time.
type targetRun struct {
	config.Target
	// index is its position among the run's targets.
	index   int
	policy  finding.Policy
	outcome report.Target
	// filesRead holds the paths that its renders have read. It is nil unless the report lists the unread changes.
	filesRead map[string]bool
}

// sides is what a target has rendered to. Both are nil if it has not.
type sides struct {
	after *cluster.State
	// before is the base's State in a diff, and nil otherwise. beforeTarget has the base's settings.
	before       *cluster.State
	beforeTarget config.Target
}

func newTargetRun(index int, s situation) *targetRun {
	t := s.target
	return &targetRun{
		Target: t, index: index, policy: s.policy(),
		outcome: report.Target{Name: t.Name, Path: t.DisplayPath, Label: t.Label, Root: t.Root},
	}
}

// report adds findings that a stage has made by itself. mask is that of the objects that they are about.
func (t *targetRun) report(mask secret.Mask, findings ...finding.Finding) {
	t.outcome.Findings.Add(check.Judge(t.policy, mask, findings)...)
}

// check runs the checks of a phase, and adds their findings.
func (t *targetRun) check(ctx context.Context, phase check.Phase, pass check.Pass) error {
	pass.Policy = t.policy
	result, err := check.Run(ctx, phase, pass)
	t.outcome.Findings.Add(result.Findings...)
	t.outcome.Unvalidated += result.Unvalidated
	return err
}

// checkRendered notes the target's State in the report, and runs the checks that need nothing else.
func (t *targetRun) checkRendered(ctx context.Context, state *cluster.Index) error {
	t.noteFilesRead(state.Origin)
	t.outcome.Objects = len(state.Objects)
	t.outcome.HasPlaceholders = state.HasPlaceholders
	for _, gap := range state.UnknownVariables() {
		placeholder := report.Placeholder{ID: gap.Object, Path: gap.Path, Variable: gap.Name, Reason: gap.Reason}
		t.outcome.Placeholders = append(t.outcome.Placeholders, placeholder)
	}
	result, err := check.Rendered(ctx, check.Pass{Policy: t.policy, After: state})
	t.outcome.Findings.Add(result.Findings...)
	return err
}

func (t *targetRun) noteFilesRead(origin cluster.Origin) {
	if t.filesRead == nil {
		return
	}
	for _, name := range origin.Files {
		t.filesRead[filepath.Join(origin.Root, name)] = true
	}
}
