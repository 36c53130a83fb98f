package check

import (
	"bytes"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

func init() {
	register("failures", Units, failedUnits, finding.BuildFailed, finding.InputUnavailable, finding.NotCached)
}

// IsFailure reports whether a finding is about a unit that has failed.
func IsFailure(f finding.Finding) bool {
	return f.Code == finding.BuildFailed || f.Code == finding.InputUnavailable || f.Code == finding.NotCached
}

// failedUnits reports each unit that does not build.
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
		if gap.Err != nil && renderedWithSameVariables(p, gap.Object) && hasSameValuesFrom(p, gap.Object) {
			p.Report(failure(gap, "%v"))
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
	f.Wording += " " + fault.Wording(gap.Err)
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
	return causeOf(earlier) == causeOf(gap)
}

// place matches the position that starts a message, a line's number, and the directories of a path.
var place = regexp.MustCompile(`[\w.-]+(:\d+)+:|\b(lines?|column) \d+( and \d+)?|[\w.-]*/`)

// causeOf returns what stays the same of a failure when lines, files or the whole checkout move.
func causeOf(gap cluster.Gap) string {
	cause := gap.Err.Error()
	if strings.HasPrefix(cause, gap.Object.String()+" (") {
		_, cause, _ = strings.Cut(cause, "): ")
	}
	return place.ReplaceAllString(cause, "")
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

// hasSameValuesFrom reports whether a release takes its values from the same objects on both sides. The change has
// then put nothing into one that cannot be read. One that only the cluster has may have been changed by hand.
func hasSameValuesFrom(p *Pass, release manifest.ID) bool {
	before := manifest.GetMaps(p.Before.Find(release)[0].Fields(), "spec", "valuesFrom")
	after := manifest.GetMaps(p.After.Find(release)[0].Fields(), "spec", "valuesFrom")
	return slices.EqualFunc(before, after, func(had, ref manifest.Map) bool {
		id := manifest.ID{Namespace: release.Namespace}
		id.Kind = manifest.GetString(ref, "kind")
		id.Name = manifest.GetString(ref, "name")
		source := p.After.Find(id)
		isKnown := len(source) > 0 || ref["optional"] == true
		isEncrypted := secret.NeedsDecryption(source)
		isSame := bytes.Equal(source.YAML(), p.Before.Find(id).YAML())
		return reflect.DeepEqual(had, ref) && isKnown && (isSame || !isEncrypted)
	})
}
