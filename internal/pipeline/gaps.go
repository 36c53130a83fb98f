package pipeline

import (
	"errors"
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/report"
)

// gapsOf returns what a report says was not checked of a State.
func gapsOf(state *cluster.State) []report.Gap {
	var gaps []report.Gap
	for _, gap := range state.Gaps {
		described := report.Gap{Kind: gapKind(gap), Name: gapName(state, gap), Reason: state.Mask.Text(gap.Reason)}
		if !slices.Contains(gaps, described) {
			gaps = append(gaps, described)
		}
	}
	return gaps
}

// gapsOfBase returns the units that are known now, and were not at the base. Their changes were not checked.
func gapsOfBase(before, after *cluster.State) []report.Gap {
	var gaps []report.Gap
	remaining := gapsOf(after)
	for _, gap := range gapsOf(before) {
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

func gapName(state *cluster.State, gap cluster.Gap) string {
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
	return state.Mask.ID(id).String()
}
