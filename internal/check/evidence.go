package check

import (
	"bytes"
	"slices"
	"sync"

	"gitops-build/internal/check/validate"
	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/verify"
)

// evidence is what a base tells about the cluster. A repository never defines all that a cluster has, but the base is
// presumed to work, so whatever it refers to exists.
type evidence struct {
	*Pass
	inspector
	cluster validate.Cluster
	// earlier holds the objects of the base by their present identities.
	earlier map[manifest.ID]manifest.Object
	// lost holds the objects of the base that are missing now only because of a gap, and found the reverse.
	lost, found func() map[manifest.ID]bool
	isUsed      memo.Map[validate.Need, bool]
}

// newEvidence returns nil if there is no base.
func newEvidence(p *Pass) *evidence {
	if p.Before == nil {
		return nil
	}
	c := validate.ClusterOf(p.Before, p.Repository.EarlierCRDs)
	e := &evidence{
		Pass: p, inspector: newInspector(p, c, nil), cluster: c,
		earlier: slices.Concat(p.Before.Objects, p.Before.Installed()).ByID(),
		lost:    sync.OnceValue(func() map[manifest.ID]bool { return idsOf(cluster.LostToGaps(p.Before, p.After)) }),
		found:   sync.OnceValue(func() map[manifest.ID]bool { return idsOf(cluster.LostToGaps(p.After, p.Before)) }),
	}
	for was, id := range p.Comparison.Renamed() {
		if object, existed := e.earlier[was]; existed {
			e.earlier[id] = object
		}
	}
	return e
}

func idsOf(marks []verify.SkippedField) map[manifest.ID]bool {
	ids := map[manifest.ID]bool{}
	for _, mark := range marks {
		ids[mark.ID] = true
	}
	return ids
}

func (e *evidence) isChanged(object manifest.Object) bool {
	return !bytes.Equal(object.YAML, e.earlier[object.ID].YAML)
}

// resultOf validates what an object was at the base.
func (e *evidence) resultOf(object manifest.Object) validate.Result {
	earlier, existed := e.earlier[object.ID]
	if !existed {
		return validate.Result{}
	}
	return e.inspect(earlier)
}

// baselineOf returns the problems that an object had at the base. Those of its needs are a matter for weigh.
func (e *evidence) baselineOf(object manifest.Object) finding.Baseline {
	var baseline finding.Baseline
	for _, problem := range e.resultOf(object).Problems {
		if problem.Need == (validate.Need{}) {
			baseline.Findings = append(baseline.Findings, problemFinding(object, problem))
		}
	}
	return baseline
}

// reference is an object that needs something which the cluster is not known to have.
type reference struct {
	object  manifest.Object
	result  validate.Result
	problem validate.Problem
}

// weigh gives the finding of a reference its severity. after validates the work tree.
func (e *evidence) weigh(after *validate.Validator, r reference, f finding.Finding) finding.Finding {
	need := r.problem.Need
	provider, wasProvided := e.Provider(need)
	makers := after.Makers(need)
	switch {
	case wasProvided && e.lost()[provider.ID], e.movedToOtherTarget(need):
		return f.As(finding.Off)
	case wasProvided && slices.ContainsFunc(makers, e.takesOver(need)):
		return f.As(finding.Off)
	case wasProvided:
		return f.WithFix("restore it, or change this reference too")
	case hasProblemWith(e.resultOf(r.object), need):
		f = weighWithoutBase(e.After, r.object, r.problem, f)
		f.IsExisting = true
		return f
	case e.isPresumed(need):
		return f.As(finding.Off)
	case len(makers) > 0 && e.After.Root().Kind != cluster.Kustomization && e.mayMake(need, makers):
		return f.As(finding.Off)
	case e.wasResolved(r) && !e.mayMake(need, makers):
		return f
	case e.After.Root().Kind != cluster.Kustomization:
		return weighWithoutBase(e.After, r.object, r.problem, f)
	}
	return e.weighNew(r, makers, f)
}

// weighNew is weigh for a reference of a cluster about which the base says nothing.
func (e *evidence) weighNew(r reference, makers []validate.Maker, f finding.Finding) finding.Finding {
	need := r.problem.Need
	if need.Key != "" {
		// The object is known, and lacks the key.
		return f
	}
	if len(makers) > 0 {
		f = f.WithFix("check that the controller of %s makes it", makers[0].ID)
	}
	isLikelyThere := len(makers) > 0 || r.problem.MayBeProvided
	if isLikelyThere && !e.Policy.Strict {
		f.Severity = finding.Note
	}
	f.IsUncertain = isLikelyThere || e.found()[r.object.ID] || e.After.Owner(r.object).Policy.IsRemote ||
		e.After.CouldProvide(need.Namespace(), r.object) || e.usesGroupOf(need)
	return f
}

// takesOver returns a test of whether a controller now makes what the base has defined itself.
func (e *evidence) takesOver(need validate.Need) func(validate.Maker) bool {
	return func(maker validate.Maker) bool {
		return e.isChanged(maker.Object) || maker.NamesIt && need.ID.Kind == "Secret"
	}
}

// mayMake reports whether makers explain a reference that has left an object of the repository. A resource that only
// shares the start of a name explains a Secret, which operators make under many names.
func (e *evidence) mayMake(need validate.Need, makers []validate.Maker) bool {
	return slices.ContainsFunc(makers, func(maker validate.Maker) bool {
		return e.isChanged(maker.Object) || maker.NamesIt || need.ID.Kind == "Secret"
	})
}

// movedToOtherTarget reports whether another target has what a plain target needs.
func (e *evidence) movedToOtherTarget(need validate.Need) bool {
	isThere := func(other *cluster.Index) bool {
		isPlain := other.Root().Kind != cluster.Kustomization
		return isPlain && slices.ContainsFunc(other.Named(need.ID.Kind, need.ID.Name), func(o manifest.Object) bool {
			return o.ID.Namespace == need.ID.Namespace
		})
	}
	isPlain := e.After.Root().Kind != cluster.Kustomization
	return isPlain && need.Key == "" && slices.ContainsFunc(e.Repository.Targets, isThere)
}

func hasProblemWith(result validate.Result, need validate.Need) bool {
	return slices.ContainsFunc(result.Problems, func(problem validate.Problem) bool {
		return problem.Need.ID == need.ID && problem.Need.Key == need.Key
	})
}

// isPresumed reports whether some object of the base has the same need, which the base does not meet either.
func (e *evidence) isPresumed(need validate.Need) bool {
	need.Field = ""
	isUsed, _ := e.isUsed.Do(need, func() (bool, error) {
		for _, object := range e.earlier {
			if object.MayHold(need.ID.Name) && !object.ID.IsCRD() && hasProblemWith(e.inspect(object), need) {
				return true, nil
			}
		}
		return false, nil
	})
	return isUsed
}

// usesGroupOf reports whether the base uses another kind of a missing CRD's group, and lacks that CRD too.
func (e *evidence) usesGroupOf(need validate.Need) bool {
	if !need.IsDefinition() {
		return false
	}
	for _, object := range e.earlier {
		other := need
		other.ID.Name = object.ID.Kind
		if object.ID.Group == need.ID.Group && e.isPresumed(other) {
			return true
		}
	}
	return false
}

// wasResolved reports whether the same field named something at the base that was there, and no longer names it.
func (e *evidence) wasResolved(r reference) bool {
	field := withoutIndexes(r.problem.Need.Field)
	return slices.ContainsFunc(e.resultOf(r.object).Met, func(had validate.Need) bool {
		isSame := func(has validate.Need) bool {
			return has.ID == had.ID && has.Key == had.Key && withoutIndexes(has.Field) == field
		}
		return withoutIndexes(had.Field) == field && !slices.ContainsFunc(r.result.Met, isSame)
	})
}

// weighWithoutBase gives the finding of a reference a severity by how much of the cluster is known.
func weighWithoutBase(
	x *cluster.Index, object manifest.Object, problem validate.Problem, f finding.Finding,
) finding.Finding {
	kind := problem.Need.ID.Kind
	switch {
	case problem.NeedsBase:
		return f.As(finding.Off)
	case problem.MayBeProvided || !x.IsWhole() && len(x.Outside) == 0:
		f.Severity = finding.Note
	}
	// An export that has no object of a kind does not claim that the cluster has none.
	isExported := slices.ContainsFunc(x.Outside, func(o manifest.Object) bool { return o.ID.Kind == kind })
	// A release has been rendered without that Secret, which is often made by hand.
	isExpanded := slices.ContainsFunc(x.Installed(), func(o manifest.Object) bool { return o.ID == object.ID })
	f.IsUncertain = !isExported && (!x.IsWhole() || isExpanded && kind == "Secret")
	return f
}
