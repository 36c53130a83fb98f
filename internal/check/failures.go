package check

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

func init() {
	register("failures", Units, failedUnits,
		finding.BuildFailed, finding.InputUnavailable, finding.NotCached, finding.BaseFailed)
}

// IsFailure reports whether a finding is about a unit that has failed.
func IsFailure(f finding.Finding) bool {
	return f.Code == finding.BuildFailed || f.Code == finding.InputUnavailable || f.Code == finding.NotCached
}

// failedUnits reports each unit that does not build, on either side.
func failedUnits(p *Pass) error {
	for _, gap := range p.After.GapsOf(cluster.Failed) {
		f := failure(gap, "%v")
		if p.Before != nil {
			f.IsExisting = hasFailedBefore(p, gap)
		}
		p.Report(f)
	}
	if p.Before == nil {
		return nil
	}
	for _, gap := range p.After.GapsOf(cluster.MissingValues) {
		if gap.Err != nil && renderedWithSameVariables(p, gap.Object) {
			p.Report(failure(gap, "%v"))
		}
	}
	for _, gap := range p.Before.GapsOf(cluster.Failed) {
		if _, stillFails := failureOf(p.After, gap); !stillFails {
			p.Report(failureAtBase(gap))
		}
	}
	return nil
}

func failure(gap cluster.Gap, format string) finding.Finding {
	code := finding.BuildFailed
	switch {
	case errors.Is(gap.Err, fault.ErrOffline):
		code = finding.NotCached
	case fault.IsUnavailable(gap.Err):
		code = finding.InputUnavailable
	}
	f := finding.New(code, format, gap.Err).About(gap.Object).At(fault.Position(gap.Err)).
		WithFix("%s", fault.Fix(gap.Err))
	// The error is masked already.
	f.Wording = f.Message + " " + f.Fix
	return f
}

// failureAtBase lets the change that repairs a unit pass, also if it replaces an address that is gone.
// Any other download must succeed, or a removal would go unseen.
func failureAtBase(gap cluster.Gap) finding.Finding {
	f := failure(gap, "at the base: %v").At("", 0)
	if f.Code == finding.BuildFailed || errors.Is(gap.Err, fault.ErrUnreachable) {
		f.Code = finding.BaseFailed
		f.Severity = finding.Warning
		f.Fix = "nothing, if this change repairs it; its objects count as added, and no removal from it is seen"
	}
	return f
}

// failureOf returns a State's gap for the unit that has failed in another State.
func failureOf(x *cluster.Index, other cluster.Gap) (cluster.Gap, bool) {
	failures := x.GapsOf(cluster.Failed)
	i := slices.IndexFunc(failures, func(gap cluster.Gap) bool { return gap.Object == other.Object })
	if i < 0 {
		return cluster.Gap{}, false
	}
	return failures[i], true
}

// hasFailedBefore reports whether a unit fails in the same way at the base. What cannot be had here fails on both
// sides whatever the change has done, so the unit must then be unchanged.
func hasFailedBefore(p *Pass, gap cluster.Gap) bool {
	earlier, hasFailed := failureOf(p.Before, gap)
	switch {
	case !hasFailed:
		return false
	case fault.IsUnavailable(gap.Err):
		return p.IsUnchanged != nil && p.IsUnchanged(earlier, gap)
	}
	return causeOf(p.Before, earlier) == causeOf(p.After, gap)
}

var lineNumber = regexp.MustCompile(`(\.\w+)(:\d+)+|\b(lines?|column) \d+( and \d+)?`)

// causeOf returns what stays the same of a failure when lines move, or the checkout or the unit's definition does.
func causeOf(x *cluster.Index, gap cluster.Gap) string {
	cause := gap.Err.Error()
	if strings.HasPrefix(cause, gap.Object.String()+" (") {
		_, cause, _ = strings.Cut(cause, "): ")
	}
	return lineNumber.ReplaceAllString(strings.ReplaceAll(cause, x.Origin.Root, ""), "$1")
}

// renderedWithSameVariables reports whether a release rendered at the base, with each placeholder that it has now.
// Those then do not explain why it fails.
func renderedWithSameVariables(p *Pass, release manifest.ID) bool {
	wasExpanded := slices.ContainsFunc(p.Before.Installed(), func(o manifest.Object) bool { return o.ID == release })
	earlier := p.Before.GapsOf(cluster.UnknownVariable)
	for _, gap := range p.After.GapsOf(cluster.UnknownVariable) {
		isSame := func(had cluster.Gap) bool {
			return had.Object == gap.Object && had.Name == gap.Name && slices.Equal(had.Path, gap.Path)
		}
		mayBeInput := gap.Object == release || gap.Object.Group == "" && gap.Object.Namespace == release.Namespace
		if mayBeInput && !slices.ContainsFunc(earlier, isSame) {
			return false
		}
	}
	return wasExpanded && p.After.Root().Kind == cluster.Kustomization
}
