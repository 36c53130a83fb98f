package pipeline

import (
	"context"
	"errors"
	"slices"
	"testing"

	"gitops-build/internal/config"
	"gitops-build/internal/finding"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/secret"
	"gitops-build/internal/testkit/fixture"
)

func runOver(names ...string) *run {
	r := &run{jobs: 2}
	for i, name := range names {
		r.targets = append(r.targets, newTargetRun(i, situation{target: config.Target{Name: name, Label: name}}))
	}
	return r
}

func nameOf(_ context.Context, t *targetRun) (string, error) { return t.Name, nil }

func TestAFailureEndsOnlyItsOwnTarget(t *testing.T) {
	r := runOver("a", "fails", "panics", "skipped", "b")
	r.targets[3].outcome.Skipped = true
	r.do(t.Context(), func(_ context.Context, t *targetRun) error {
		switch t.Name {
		case "fails":
			return errors.New("it has failed")
		case "panics":
			panic("it has panicked")
		}
		return nil
	})
	if got := each(t.Context(), r, nameOf); !slices.Equal(got, []string{"a", "", "", "", "b"}) {
		t.Errorf("the next stage gives %q", got)
	}
	outcome := r.report()
	fixture.WantError(t, outcome.Targets[1].Err, "it has failed")
	fixture.WantError(t, outcome.Targets[2].Err, "internal error")
	if !r.hasFailed() || outcome.Err != nil {
		t.Errorf("the run has failed: %v, with the error %v", r.hasFailed(), outcome.Err)
	}
}

func TestARunawayTemplateEndsTheWholeRun(t *testing.T) {
	r := runOver("runaway", "later")
	r.jobs = 1
	var started []string
	r.do(t.Context(), func(_ context.Context, t *targetRun) error {
		started = append(started, t.Name)
		return helm.ErrRunaway
	})
	outcome := r.report()
	fixture.WantError(t, outcome.Err, "runaway: ")
	if len(started) != 1 || len(outcome.Targets) > 0 {
		t.Errorf("it has started %v, and reports %d targets", started, len(outcome.Targets))
	}
}

func TestAnInterruptedRunFails(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r := runOver("a")
	if got := each(ctx, r, nameOf); got[0] != "" {
		t.Error("a target was started")
	}
	fixture.WantError(t, r.report().Err, "interrupted")
}

func TestOnlyAnErrorMakesARunUnfit(t *testing.T) {
	r := runOver("a", "b")
	r.targets[0].report(secret.Mask{}, finding.New(finding.PatchUnmatched, "a warning"))
	if r.isUnfit() {
		t.Error("a warning makes it unfit")
	}
	r.targets[1].report(secret.Mask{}, finding.New(finding.EmptyOutput, "an error"))
	if !r.isUnfit() || r.hasFailed() {
		t.Errorf("after an error it is unfit: %v, and has failed: %v", r.isUnfit(), r.hasFailed())
	}
}
