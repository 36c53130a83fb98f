package check

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"gitops-build/internal/check/validate"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
)

// Validation asks whether the API server will accept the objects of a target.
type Validation struct {
	validate.Cluster
	// Twins holds the objects with other placeholders for their encrypted values, or is nil if there are none.
	Twins manifest.Set
	// ByHelm reports whether helm-controller applies an object.
	ByHelm func(manifest.Object) bool
	// IsWholeCluster is true if the objects are all that Flux applies.
	IsWholeCluster bool
	// Earlier, if not nil, is the target before a change. Only what the change introduces is then reported.
	Earlier *Validation
}

// Findings returns the problems of the objects, and how many have no schema available.
func (v *Validation) Findings(ctx context.Context, schemas *validate.Schemas, sources *Sources) (findings []finding.Finding, unvalidated int) {
	var objects manifest.Set
	var inspect inspector
	if v.Earlier != nil {
		objects, inspect = v.introduced(ctx, schemas)
	} else {
		large := crdsPastBudget(v.Objects)
		objects, inspect, findings = v.Objects, v.inspector(ctx, schemas, large), uncheckedSchemas(large)
	}
	results := make([]validate.Result, len(objects))
	memo.Each(len(objects), func(i int) { results[i] = inspect(objects[i]) })
	for i, result := range results {
		if !result.IsValidated {
			unvalidated++
		}
		for _, problem := range result.Problems {
			findings = append(findings, v.finding(objects[i], problem, sources))
		}
	}
	return findings, unvalidated
}

// crdBudget is how many bytes of a target's CRDs are checked in every run. People write the
// small ones. The large ones are generated, and would take longer than all the rest of a run.
const crdBudget = 1 << 20

// crdsPastBudget returns the largest CRDs, so that the others fit in the budget.
func crdsPastBudget(set manifest.Set) manifest.Set {
	crds, size := set.CRDs(), 0
	slices.SortStableFunc(crds, func(a, b manifest.Object) int { return len(a.YAML) - len(b.YAML) })
	for i, crd := range crds {
		if size += len(crd.YAML); size > crdBudget {
			return crds[i:]
		}
	}
	return nil
}

func uncheckedSchemas(crds manifest.Set) []finding.Finding {
	var notes []finding.Finding
	for _, crd := range crds {
		notes = append(notes, finding.New(finding.SchemaUnchecked,
			"the schemas of %s are not checked, since the target has more than 1 MiB of CRDs; diff checks every CRD that changes", crd.ID).About(crd.ID).Because("size"))
	}
	return notes
}

type inspector func(manifest.Object) validate.Result

func (v *Validation) inspector(ctx context.Context, schemas *validate.Schemas, largeCRDs manifest.Set) inspector {
	validator, twins, large := validate.New(v.Cluster, schemas), v.Twins.ByID(), largeCRDs.ByID()
	return func(object manifest.Object) validate.Result {
		options := validate.Options{SkipSchemas: large[object.ID].YAML != nil, ByHelm: v.ByHelm(object)}
		switch twin, hasTwin := twins[object.ID]; {
		case v.Twins != nil && !hasTwin:
			// Its name, or that it exists, depends on an encrypted value.
			return validate.Result{}
		case hasTwin && !bytes.Equal(twin.YAML, object.YAML):
			options.Twin = twin.Fields()
		}
		return validator.Validate(ctx, object, options)
	}
}

// introduced returns the objects that a change affects, and an inspector that leaves out the problems that they had before.
func (v *Validation) introduced(ctx context.Context, schemas *validate.Schemas) (manifest.Set, inspector) {
	earlier, isAffected := v.Earlier.Objects.ByID(), v.Affected(v.Earlier.Cluster)
	isChanged := func(o manifest.Object) bool { return !bytes.Equal(o.YAML, earlier[o.ID].YAML) }
	objects := slices.DeleteFunc(slices.Clone(v.Objects), func(o manifest.Object) bool { return !isChanged(o) && !isAffected(o.ID) })
	now, before := v.inspector(ctx, schemas, nil), v.Earlier.inspector(ctx, schemas, nil)
	return objects, func(object manifest.Object) validate.Result {
		result := now(object)
		result.IsValidated = result.IsValidated || !isChanged(object)
		if old, existed := earlier[object.ID]; existed && len(result.Problems) > 0 {
			for _, had := range before(old).Problems {
				if i := slices.IndexFunc(result.Problems, func(p validate.Problem) bool { return essence(p) == essence(had) }); i >= 0 {
					result.Problems = slices.Delete(result.Problems, i, i+1)
				}
			}
		}
		return result
	}
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// essence is what stays the same of a problem when its item moves in a list.
func essence(p validate.Problem) string {
	return listIndex.ReplaceAllString(p.Field, "") + " " + p.Text
}

func (v *Validation) finding(object manifest.Object, problem validate.Problem, sources *Sources) finding.Finding {
	file, line := sources.Locate(object, validate.Steps(problem.Field))
	place := file
	if line > 0 {
		place = fmt.Sprintf("%s:%d", file, line)
	}
	found := finding.New(problem.Code, "%s (%s): %s %s", object.ID, place, cmp.Or(problem.Field, "the object"), problem.Text).
		About(object.ID).At(file, line).Because(place+" "+essence(problem)).WithFix("%s", problem.Fix)
	if found.IsUncertain = problem.IsUncertain; problem.Missing == "" {
		return found
	}
	if problem.MayBeProvided || !v.IsWholeCluster && len(v.Outside) == 0 {
		found.Severity = finding.Note
	}
	// An export that has no object of a kind does not claim that the cluster has none.
	found.IsUncertain = !v.IsWholeCluster && !slices.ContainsFunc(v.Outside, func(o manifest.Object) bool { return o.ID.Kind == problem.Missing })
	return found.Because(problem.Text)
}
