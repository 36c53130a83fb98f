package check

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"gitops-build/internal/check/validate"
	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

// evidence is what a base tells about the cluster. A repository never defines all that a cluster has, but the base is
// presumed to work, so whatever it refers to exists.
type evidence struct {
	*Pass
	*inspector
	cluster validate.Cluster
	// earlier holds the objects of the base by their present identities. Several units may apply one.
	earlier map[manifest.ID]manifest.Set
	// lost holds the objects of the base that are missing now only because of a gap, and found the reverse.
	lost, found func() map[manifest.ID]bool
	// unmet holds all that the base needs and does not define, without the fields that ask for it.
	unmet func() map[validate.Need]bool
	// stays reports whether the cluster keeps an object that has left the repository.
	stays func(manifest.Object) bool
}

// newEvidence returns nil if there is no base.
func newEvidence(p *Pass) *evidence {
	if p.Before == nil {
		return nil
	}
	c := validate.ClusterOf(p.Before, p.Repository.EarlierCRDs)
	e := &evidence{
		Pass: p, inspector: newInspector(p, c, nil), cluster: c,
		earlier: map[manifest.ID]manifest.Set{},
		lost:    sync.OnceValue(func() map[manifest.ID]bool { return cluster.IDsLostToGaps(p.Before, p.After) }),
		found:   sync.OnceValue(func() map[manifest.ID]bool { return cluster.IDsLostToGaps(p.After, p.Before) }),
	}
	e.unmet = sync.OnceValue(e.findUnmet)
	if p.Policy.Strict {
		e.useUnits()
	}
	e.stays = func(object manifest.Object) bool {
		c := p.change()
		return c != nil && c.Before.Object(object.ID) != nil && c.MayStillHave(c.Before.Object(object.ID))
	}
	renamed := p.Comparison.Renamed()
	for _, object := range slices.Concat(p.Before.Objects, p.Before.Installed()) {
		id := cmp.Or(renamed[object.ID], object.ID)
		e.earlier[id] = append(e.earlier[id], object)
	}
	return e
}

// versionOf returns what an object was at the base: an equal copy, else that of its unit, else any.
func (e *evidence) versionOf(object manifest.Object) (earlier manifest.Object, existed bool) {
	copies := e.earlier[object.ID]
	if len(copies) == 0 {
		return earlier, false
	}
	i := slices.IndexFunc(copies, func(other manifest.Object) bool { return bytes.Equal(other.YAML, object.YAML) })
	if i < 0 {
		i = slices.IndexFunc(copies, func(other manifest.Object) bool { return other.Owner == object.Owner })
	}
	return copies[max(i, 0)], true
}

func (e *evidence) isChanged(object manifest.Object) bool {
	earlier, _ := e.versionOf(object)
	return !bytes.Equal(object.YAML, earlier.YAML)
}

// resultOf validates what an object was at the base.
func (e *evidence) resultOf(object manifest.Object) validate.Result {
	earlier, existed := e.versionOf(object)
	if !existed {
		return validate.Result{}
	}
	return e.inspect(e.ctx, earlier)
}

// baselineOf returns the problems that an object had at the base. Those of its needs are a matter for weigh.
func (e *evidence) baselineOf(object manifest.Object, atBase validate.Result) finding.Baseline {
	var baseline finding.Baseline
	earlier, _ := e.versionOf(object)
	for _, problem := range atBase.Problems {
		if problem.Need == (validate.Need{}) {
			baseline.Findings = append(baseline.Findings, problemFinding(object, earlier, problem))
		}
	}
	return baseline
}

// reference is an object that needs something which the cluster is not known to have.
type reference struct {
	object manifest.Object
	// result is that of the object now, and atBase that of what it was.
	result, atBase validate.Result
	problem        validate.Problem
}

// weigh gives the finding of a reference its severity. after validates the work tree.
func (e *evidence) weigh(after *validate.Validator, r reference, f finding.Finding) finding.Finding {
	need := r.problem.Need
	provider, wasProvided := e.Provider(need)
	makers := after.Makers(need)
	isMade := slices.ContainsFunc(makers, e.isKnownToMake(need))
	isCluster := e.After.Root().Kind == cluster.Kustomization
	switch {
	case wasProvided && (e.lost()[provider.ID] || isMade || !isCluster && e.Repository.Gained[need.ID]):
		return f.As(finding.Off)
	case wasProvided:
		f.RelatedFile = provider.Origin
		return e.withFixForLost(provider, f)
	case hasProblemWith(r.atBase, need):
		f = weighWithoutBase(e.After, r.object, r.problem, f)
		f.IsExisting = true
		return f
	case e.unmet()[validate.Need{ID: need.ID, Key: need.Key}]:
		return f.As(finding.Off)
	case r.wasResolved() && !isMade && (isCluster || !e.isInOtherTarget(need)):
		return f
	case !isCluster || r.problem.IsOftenOutside:
		return weighWithoutBase(e.After, r.object, r.problem, f)
	}
	return e.weighNew(after, r, makers, f)
}

// withFixForLost is for a reference whose provider at the base no longer provides.
func (e *evidence) withFixForLost(provider manifest.Object, f finding.Finding) finding.Finding {
	switch {
	case e.stays(provider):
		return f.WithFix("the running cluster keeps %s, but a new one would lack it; restore it, "+
			"or pass it with --with-objects", provider.ID)
	case cluster.IsForSecret(provider.ID):
		return f.WithFix("restore what %s has made, or change this reference too", provider.ID)
	}
	return f.WithFix("restore it, or change this reference too")
}

// weighNew is weigh for a reference of a cluster about which the base says nothing.
func (e *evidence) weighNew(
	after *validate.Validator, r reference, makers []validate.Maker, f finding.Finding,
) finding.Finding {
	need := r.problem.Need
	if need.Key != "" {
		// The object is known, and lacks the key.
		return f
	}
	if len(makers) > 0 && !r.problem.MayBeProvided {
		f = f.WithFix("check that the controller of %s makes it", makers[0].ID)
	}
	isLikelyThere := len(makers) > 0 || r.problem.MayBeProvided || after.ReleaseMayCreate(r.object, need)
	if isLikelyThere && !e.Policy.Strict {
		f.Severity = finding.Note
	}
	f.IsUncertain = isLikelyThere || e.found()[r.object.ID] || e.After.Owner(r.object).Policy.IsRemote ||
		e.After.CouldProvide(need.Namespace(), r.object) || e.usesGroupOf(need)
	return f
}

// isKnownToMake returns a test of whether a maker explains a reference that no longer leads to an object of the
// repository. One that was there before, and only shares the start of a name with it, does not.
func (e *evidence) isKnownToMake(need validate.Need) func(validate.Maker) bool {
	return func(maker validate.Maker) bool {
		earlier, existed := e.versionOf(maker.Object)
		namesItNow := maker.NamesIt && !earlier.MayHold(need.ID.Name)
		return !existed || namesItNow || maker.NamesIt && need.ID.Kind == "Secret"
	}
}

// isInOtherTarget reports whether another plain target, which may go to the same cluster, has what is needed.
func (e *evidence) isInOtherTarget(need validate.Need) bool {
	isNeeded := func(object manifest.Object) bool { return validate.NeedOf(object.ID) == need.ID }
	return need.Key == "" && slices.ContainsFunc(e.Repository.Targets(), func(other *cluster.State) bool {
		return other.Root().Kind != cluster.Kustomization && slices.ContainsFunc(other.Objects, isNeeded)
	})
}

func hasProblemWith(result validate.Result, need validate.Need) bool {
	return slices.ContainsFunc(result.Problems, func(problem validate.Problem) bool {
		return problem.Need.ID == need.ID && problem.Need.Key == need.Key
	})
}

func (e *evidence) findUnmet() map[validate.Need]bool {
	objects := slices.Concat(e.Before.Objects, e.Before.Installed())
	objects = slices.DeleteFunc(objects, func(object manifest.Object) bool { return object.ID.IsCRD() })
	unmet := map[validate.Need]bool{}
	for _, result := range e.inspectAll(e.ctx, objects) {
		for _, problem := range result.Problems {
			unmet[validate.Need{ID: problem.Need.ID, Key: problem.Need.Key}] = true
		}
	}
	return unmet
}

// usesGroupOf reports whether the base uses another kind of a missing CRD's group, and lacks that CRD too.
func (e *evidence) usesGroupOf(need validate.Need) bool {
	if !need.IsDefinition() {
		return false
	}
	for other := range e.unmet() {
		if other.IsDefinition() && other.ID.Group == need.ID.Group {
			return true
		}
	}
	return false
}

// wasResolved reports whether the same field named something at the base that was there, and no longer names it.
func (r reference) wasResolved() bool {
	field := withoutIndexes(r.problem.Need.Field)
	return slices.ContainsFunc(r.atBase.Met, func(had validate.Need) bool {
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
