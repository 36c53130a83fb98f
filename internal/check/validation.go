package check

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"gitops-build/internal/check/locate"
	"gitops-build/internal/check/validate"
	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
)

func init() {
	register("validation", Admission, validateObjects,
		finding.InvalidObject, finding.UnknownField, finding.APIRemoved, finding.KindUnknown,
		finding.NamespaceUnknown, finding.ReferenceMissing, finding.SchemaUnchecked)
}

// validateObjects asks whether the API server will accept each object.
// With a base, it reports only what the change introduces.
func validateObjects(p *Pass) error {
	after := validate.ClusterOf(p.After, p.Repository.CRDs)
	objects := p.After.Objects
	var inspect inspector
	if p.Before == nil {
		large := crdsPastBudget(objects)
		reportUncheckedSchemas(p, large)
		inspect = newInspector(p, after, large)
	} else {
		objects, inspect = introduced(p, validate.ClusterOf(p.Before, p.Repository.EarlierCRDs), after)
	}
	results := make([]validate.Result, len(objects))
	memo.Each(len(objects), func(i int) { results[i] = inspect(objects[i]) })
	sources := &locate.Sources{Names: p.After.Origin.Files, Read: p.Repository.ReadFile}
	for i, result := range results {
		if !result.IsValidated {
			p.unvalidated++
		}
		for _, problem := range result.Problems {
			p.Report(problemFinding(p.After, objects[i], problem, sources))
		}
	}
	return nil
}

// crdBudget is how many bytes of a target's CRDs are checked in every run. People write the
// small ones. The large ones are generated, and would take longer than all the rest of a run.
const crdBudget = 1 << 20

// crdsPastBudget returns the largest CRDs, so that the others fit in the budget.
func crdsPastBudget(set manifest.Set) manifest.Set {
	crds := set.CRDs()
	slices.SortStableFunc(crds, func(a, b manifest.Object) int { return len(a.YAML) - len(b.YAML) })
	size := 0
	for i, crd := range crds {
		size += len(crd.YAML)
		if size > crdBudget {
			return crds[i:]
		}
	}
	return nil
}

func reportUncheckedSchemas(p *Pass, crds manifest.Set) {
	for _, crd := range crds {
		p.Report(finding.New(finding.SchemaUnchecked, "the schemas of %s are not checked, since the target has more "+
			"than 1 MiB of CRDs; diff checks every CRD that changes", crd.ID).About(crd.ID).Because("size"))
	}
}

type inspector func(manifest.Object) validate.Result

func newInspector(p *Pass, c validate.Cluster, largeCRDs manifest.Set) inspector {
	validator := validate.New(c, p.Repository.Schemas)
	others := c.Index.PlaceholderRender.ByID()
	large := largeCRDs.ByID()
	return func(object manifest.Object) validate.Result {
		_, isLarge := large[object.ID]
		options := validate.Options{SkipSchemas: isLarge, ByHelm: c.Index.IsInstalledByHelm(object)}
		switch other, hasOther := others[object.ID]; {
		case c.Index.HasPlaceholders && !hasOther:
			// Its name, or that it exists, depends on an encrypted value.
			return validate.Result{}
		case hasOther && !bytes.Equal(other.YAML, object.YAML):
			options.Twin = other.Fields()
		}
		return validator.Validate(p.ctx, object, options)
	}
}

// introduced returns the objects that a change affects, and an inspector that leaves out their earlier problems.
func introduced(p *Pass, before, after validate.Cluster) (manifest.Set, inspector) {
	earlier := p.Before.Objects.ByID()
	isAffected := after.Affected(before)
	isChanged := func(object manifest.Object) bool { return !bytes.Equal(object.YAML, earlier[object.ID].YAML) }
	objects := slices.DeleteFunc(slices.Clone(p.After.Objects), func(object manifest.Object) bool {
		return !isChanged(object) && !isAffected(object.ID)
	})
	inspectBefore := newInspector(p, before, nil)
	inspectAfter := newInspector(p, after, nil)
	return objects, func(object manifest.Object) validate.Result {
		result := inspectAfter(object)
		result.IsValidated = result.IsValidated || !isChanged(object)
		if old, existed := earlier[object.ID]; existed && len(result.Problems) > 0 {
			result.Problems = withoutProblems(result.Problems, inspectBefore(old).Problems)
		}
		return result
	}
}

// withoutProblems takes one problem out for each earlier one that is like it.
func withoutProblems(problems, earlier []validate.Problem) []validate.Problem {
	for _, had := range earlier {
		i := slices.IndexFunc(problems, func(problem validate.Problem) bool { return essence(problem) == essence(had) })
		if i >= 0 {
			problems = slices.Delete(problems, i, i+1)
		}
	}
	return problems
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// essence is what stays the same of a problem when its item moves in a list.
func essence(problem validate.Problem) string {
	return listIndex.ReplaceAllString(problem.Field, "") + " " + problem.Text
}

func problemFinding(
	x *cluster.Index, object manifest.Object, problem validate.Problem, sources *locate.Sources,
) finding.Finding {
	file, line := sources.Locate(object, validate.Steps(problem.Field))
	place := file
	if line > 0 {
		place = fmt.Sprintf("%s:%d", file, line)
	}
	f := finding.New(problem.Code, "%s (%s): %s %s",
		object.ID, place, cmp.Or(problem.Field, "the object"), problem.Text).
		About(object.ID).At(file, line).WithFix("%s", problem.Fix)
	if problem.Missing == "" {
		f.IsUncertain = problem.IsUncertain
		return f.Because(place + " " + essence(problem))
	}
	if problem.MayBeProvided || !x.IsWhole() && len(x.Outside) == 0 {
		f.Severity = finding.Note
	}
	// An export that has no object of a kind does not claim that the cluster has none.
	isExported := slices.ContainsFunc(x.Outside, func(o manifest.Object) bool { return o.ID.Kind == problem.Missing })
	f.IsUncertain = !x.IsWhole() && !isExported
	return f.Because(problem.Text)
}
