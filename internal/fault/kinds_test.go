package fault_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"gitops-build/internal/fault"
)

func TestAKindOutlivesWrappingAndMasking(t *testing.T) {
	cause := fault.Errorf("no answer from %s", "secret").At("a.yaml", 3).WithFix("try again")
	marked := fmt.Errorf("chart: %w", fault.Mark(cause, fault.ErrEnvironment))
	masked := fault.Rewrite(marked, func(text string) string { return strings.ReplaceAll(text, "secret", "***") })
	if !fault.IsUnavailable(masked) || errors.Is(masked, fault.ErrOffline) {
		t.Errorf("%v has the wrong kind", masked)
	}
	file, line := fault.Position(masked)
	got := fmt.Sprintf("%s:%d: %v; %s", file, line, masked, fault.Fix(masked))
	if got != "a.yaml:3: chart: no answer from ***; try again" {
		t.Errorf("got %q", got)
	}
}

func TestAMistakeInTheFilesIsNotUnavailable(t *testing.T) {
	for _, err := range []error{nil, fault.Mark(nil, fault.ErrOffline), fault.Errorf("invalid YAML"), fault.ErrUsage} {
		if fault.IsUnavailable(err) {
			t.Errorf("%v counts as unavailable", err)
		}
	}
}
