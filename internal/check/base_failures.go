package check

import (
	"errors"

	"gitops-build/internal/cluster"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
)

func init() {
	register("base_failures", Replacement, failuresAtBase, finding.BaseFailed, finding.NotCached)
}

// failuresAtBase reports each unit that fails at the base only, so that its changes are not known.
func failuresAtBase(p *Pass) error {
	for _, gap := range p.Before.GapsOf(cluster.Failed) {
		if _, stillFails := failureOf(p.After, gap); !stillFails {
			p.Report(failureAtBase(gap))
		}
	}
	return nil
}

// failureAtBase lets the change that repairs a unit pass, also if it replaces a download that the server does not have.
// After any other failed download the base may well work, and a removal from it would go unseen.
func failureAtBase(gap cluster.Gap) finding.Finding {
	f := failure(gap, "at the base: %v").At("", 0)
	if f.Code == finding.NotCached {
		return f
	}
	isBroken := f.Code == finding.BuildFailed || errors.Is(gap.Err, fault.ErrNotFound)
	f.Code = finding.BaseFailed
	if isBroken {
		f = f.As(finding.Warning).
			WithFix("check by hand that the change removes none of its objects, since they are not known")
	}
	return f
}
