package pipeline

import (
	"errors"
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/report"
	"gitops-build/internal/secret"
)

// gapsOf returns what a report says was not checked of a State.
func gapsOf(state *cluster.State, mask secret.Mask) []report.Gap {
	var gaps []report.Gap
	isListed := map[report.Gap]bool{}
	for _, gap := range state.Gaps {
		described := report.Gap{Kind: gapKind(gap), Name: gapName(gap, mask), Reason: mask.Text(gap.Reason)}
		if !isListed[described] {
			isListed[described] = true
			gaps = append(gaps, described)
		}
	}
	return gaps
}

// gapsOfBase returns the units that are known now, and were not at the base. Their changes were not checked.
func gapsOfBase(before, after *cluster.State) []report.Gap {
	var gaps []report.Gap
	mask := after.Mask.Join(before.Mask)
	remaining := gapsOf(after, mask)
	for _, gap := range gapsOf(before, mask) {
		remains := slices.ContainsFunc(remaining, func(other report.Gap) bool { return other.Name == gap.Name })
		if !remains && gap.Kind != report.UnknownVariable && gap.Kind != report.PartialValues {
			gap.Kind = report.UnknownAtBase
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

func gapKind(gap cluster.Gap) report.GapKind {
	switch {
	case gap.Kind == cluster.UnknownVariable:
		return report.UnknownVariable
	case gap.Kind == cluster.PartialValues:
		return report.PartialValues
	case gap.Kind == cluster.MissingValues:
		return report.NotExpanded
	case gap.Kind != cluster.Failed:
		return report.NotFollowed
	case errors.Is(gap.Err, fault.ErrOffline):
		return report.NotCached
	case fault.IsUnavailable(gap.Err):
		return report.Unavailable
	}
	return report.NotBuilt
}

func gapName(gap cluster.Gap, mask secret.Mask) string {
	id := gap.Object
	if gap.Unit != nil {
		id = gap.Unit.ID
	}
	switch {
	case gap.Kind == cluster.UnknownVariable:
		return "${" + gap.Name + "}"
	case id == manifest.ID{}:
		return ""
	}
	return mask.ID(id).String()
}
