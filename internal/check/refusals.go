package check

import (
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
)

func init() { register("refusals", Export, pushRefusals, finding.PushRefused) }

// pushRefusals reports why a later push would fail.
func pushRefusals(p *Pass) error {
	for _, err := range p.Export.Refusals {
		p.Report(finding.New(finding.PushRefused, "push would fail: %v", err).
			At(fault.Position(err)).WithFix("%s", fault.Fix(err)))
	}
	return nil
}
