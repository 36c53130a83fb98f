package flux

import (
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// Printed holds the drafts of a cluster's Expansion, printed and in the same order.
type Printed struct {
	Objects, Replaced manifest.Set
	// Built holds those of Plan.Built, or is nil if they are not needed.
	Built manifest.Set
}

// Description is an Expansion in the terms of the model.
type Description struct {
	Units     []*cluster.Unit
	Gaps      []cluster.Gap
	Bootstrap cluster.Bootstrap
}

// Describe returns the units of a cluster, and what is not known of it.
func (e Expansion) Describe(printed Printed) Description {
	r := e.round
	var d Description
	var releases []*cluster.Unit
	described := map[*unit]*cluster.Unit{}
	for _, u := range r.units {
		described[u] = u.describe()
		d.Units = append(d.Units, described[u])
		for _, child := range e.distribute(&printed, u, described) {
			// A release goes before the units that it makes.
			if r.holders[place{u, child.Position}] != nil {
				d.Units = append(d.Units, child)
			} else {
				releases = append(releases, child)
			}
		}
		d.Gaps = append(d.Gaps, u.gaps(described[u])...)
	}
	for _, u := range r.units {
		into := described[u]
		into.Parent = described[u.parent]
		// A root's definition is the one that it was reconciled with, which its parent may not have.
		if u == r.root.unit || u.parent.id.GroupKind() == releaseKind {
			into.Definition = u.printDefinition()
		} else {
			into.Definition = into.Parent.Applied[u.position]
		}
	}
	r.giveBuildFindings(described)
	d.Units = append(d.Units, releases...)
	d.Gaps = append(d.Gaps, e.ReleaseGaps()...)
	d.Bootstrap = r.describeBootstrap()
	return d
}

// ReleaseGaps returns a gap for each HelmRelease that has failed, or lacks some of its inputs.
func (e Expansion) ReleaseGaps() []cluster.Gap {
	var gaps []cluster.Gap
	for _, u := range e.releases {
		switch {
		case u.err != nil:
			gaps = append(gaps, u.failure())
		case u.lacksValues:
			gaps = append(gaps,
				cluster.Gap{Kind: cluster.MissingValues, Object: u.id, Reason: u.notFollowed, Err: u.excused})
		case u.omitsValues:
			gaps = append(gaps, cluster.Gap{Kind: cluster.PartialValues, Object: u.id})
		}
	}
	return gaps
}

// Failures returns a gap for each unit that has failed.
func (e Expansion) Failures() []cluster.Gap {
	var gaps []cluster.Gap
	for _, u := range slices.Concat(e.round.units, e.releases) {
		if u.err != nil {
			gaps = append(gaps, u.failure())
		}
	}
	return gaps
}

func (u *unit) failure() cluster.Gap {
	gap := cluster.Gap{Kind: cluster.Failed, Object: u.id, Err: u.explain(u.err)}
	if u.build != nil {
		gap.Inputs = u.build.Inputs
	}
	return gap
}

// distribute moves a unit's objects from the start of printed into its description.
// It returns the descriptions of its children that were expanded.
func (e Expansion) distribute(printed *Printed, u *unit, described map[*unit]*cluster.Unit) []*cluster.Unit {
	into := described[u]
	if printed.Built != nil {
		into.Built = take(&printed.Built, len(u.publishedDrafts()))
	}
	var children []*cluster.Unit
	for position := range u.objects {
		child := e.deferred[place{u, position}]
		if !child.isExpanded() {
			into.Applied = append(into.Applied, take(&printed.Objects, 1)...)
			continue
		}
		release := child.describe()
		release.Parent = into
		release.Definition = take(&printed.Replaced, 1)[0]
		release.Applied = take(&printed.Objects, child.objectCount())
		into.Applied = append(into.Applied, release.Definition)
		described[child] = release
		children = append(children, release)
	}
	return children
}

// take removes the first objects of a set, and returns them.
func take(set *manifest.Set, count int) manifest.Set {
	taken := slices.Clip((*set)[:count])
	*set = (*set)[count:]
	return taken
}

// describe leaves out the unit's objects and its parent.
func (u *unit) describe() *cluster.Unit {
	into := &cluster.Unit{ID: u.id, Name: u.name(), Position: u.position, AppliedBy: u.appliedBy}
	into.StaysOnSource = u.staysOnSource
	into.IsCacheable = u.isCacheable || u.printed == nil &&
		!slices.ContainsFunc(u.objects, func(draft manifest.Draft) bool { return draft.IsPrivate })
	if u.build != nil {
		into.Build = describeBuild(u.build)
	}
	if u.variables != nil {
		into.Build.UnsetVariables = u.variables.unsetUses
	}
	u.controller.describe(into)
	return into
}

func (u *unit) printDefinition() manifest.Object {
	if !u.isDefined() {
		return manifest.Object{}
	}
	return u.definition.Object()
}

func describeBuild(build *Build) cluster.Build {
	described := cluster.Build{DecryptedFiles: build.Decrypted, RemoteBase: build.RemoteBase}
	for _, step := range build.BeyondFlux {
		described.BeyondFlux = append(described.BeyondFlux,
			cluster.Step{Kind: step.Kind, Place: step.At.String(), File: step.At.File, Line: step.At.Line})
	}
	for _, draft := range build.Drafts {
		if secret.NeedsCommentsToDecrypt(draft.Fields) {
			described.EncryptedByComment = append(described.EncryptedByComment, draft.Origin)
		}
		// Flux applies such an object encrypted, on purpose.
		isLeftEncrypted := strings.EqualFold(draft.Annotation(fluxPrefix+"decrypt"), "disabled")
		if secret.NeedsKey(draft.Fields) && !isLeftEncrypted {
			described.EncryptedFiles = append(described.EncryptedFiles, draft.Origin)
		}
	}
	return described
}

// gaps says why the unit's objects are unknown, or which of their fields are.
func (u *unit) gaps(described *cluster.Unit) []cluster.Gap {
	switch {
	case u.err != nil:
		gap := u.failure()
		gap.Unit = described
		return []cluster.Gap{gap}
	case u.notFollowed != "" && u.isBlocked:
		return []cluster.Gap{{Kind: cluster.Blocked, Unit: described, Reason: u.notFollowed}}
	case u.notFollowed != "":
		return []cluster.Gap{{Kind: cluster.UnavailableSource, Unit: described, Reason: u.notFollowed}}
	}
	var gaps []cluster.Gap
	unknown := u.placeholders()
	for _, draft := range u.objects {
		if len(unknown) == 0 || !hasDollar(draft.Fields) {
			continue
		}
		manifest.Walk(draft.Fields, func(path manifest.Path, scalar any) {
			text, _ := scalar.(string)
			for _, name := range slices.Compact(unknown.in(text)) {
				gaps = append(gaps, cluster.Gap{
					Kind: cluster.UnknownVariable, Reason: unknown[name],
					Object: draft.ID(), Path: slices.Clone(path), Name: name,
				})
			}
		})
	}
	return gaps
}

// giveBuildFindings gives each finding of a build to the first unit that has it, if it matters for this cluster.
func (r *round) giveBuildFindings(described map[*unit]*cluster.Unit) {
	isMatched := map[string]bool{}
	for _, build := range (Plan{r}).Builds() {
		for _, cause := range build.MatchedPatches {
			isMatched[cause] = true
		}
	}
	isGiven := map[finding.Finding]bool{}
	for _, u := range r.units {
		if u.build == nil {
			continue
		}
		for _, f := range u.build.Findings {
			if !isGiven[f] && r.matters(f, u, isMatched) {
				isGiven[f] = true
				described[u].Build.Findings = append(described[u].Build.Findings, f)
			}
		}
	}
}

func (r *round) matters(f finding.Finding, u *unit, isMatched map[string]bool) bool {
	isPublished := r.isPublished() && !u.staysOnSource
	switch f.Code {
	case finding.PatchUnmatched:
		// A component or a parent gives one patch to many Kustomizations, and it need not match in each.
		return !isMatched[f.Cause]
	case finding.FluxUnbuildable:
		return !isPublished
	case finding.NotPortable:
		return isPublished
	}
	return true
}
