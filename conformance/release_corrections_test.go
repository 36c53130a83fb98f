//go:build conformance

package conformance

import (
	"slices"

	"gitops-build/internal/testkit"
)

// correction is a result that differs from that of the last release on purpose.
type correction struct {
	reason string
	// command has no program name. Each of the scenarios must give another result for it, or the test fails.
	command   string
	scenarios []string
}

func correctionOf(scenario, step string) (reason string, ok bool) {
	for _, c := range corrections {
		if step == testkit.Program+" "+c.command && slices.Contains(c.scenarios, scenario) {
			return c.reason, true
		}
	}
	return "", false
}

var corrections = []correction{}
