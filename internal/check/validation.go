package check

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gitops-build/internal/check/locate"
	"gitops-build/internal/check/validate"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
)

func init() {
	register("validation", Admission, validateObjects,
		finding.InvalidObject, finding.UnknownField, finding.APIRemoved, finding.KindUnknown,
		finding.NamespaceUnknown, finding.ReferenceMissing, finding.SchemaUnchecked)
}

// validateObjects asks whether the API server will accept each object, and whether the cluster has what it needs.
func validateObjects(p *Pass) error {
	after := validate.ClusterOf(p.After, p.Repository.CRDs)
	objects := slices.Concat(p.After.Objects, p.After.Installed())
	large := crdsPastBudget(objects)
	base := newEvidence(p)
	if base == nil {
		reportUncheckedSchemas(p, large)
	} else {
		large = slices.DeleteFunc(large, base.isChanged)
	}
	v := &validation{
		Pass: p, inspector: newInspector(p, after, large), base: base,
		sources: &locate.Sources{Names: p.After.Origin.Files, Read: p.Repository.ReadFile},
	}
	if base != nil && !p.Policy.Strict {
		isAffected := after.Affected(base.cluster)
		objects = slices.DeleteFunc(objects, func(object manifest.Object) bool {
			return !base.isChanged(object) && !isAffected(object.ID)
		})
	} else {
		v.useUnits()
	}
	results := v.inspectAll(p.ctx, objects)
	findings := make([]finding.List, len(objects))
	memo.Each(len(objects), func(i int) { findings[i] = v.findingsOf(objects[i], results[i]) })
	for i, object := range objects {
		if !results[i].IsValidated && (base == nil || p.Policy.CountsExisting || base.isChanged(object)) {
			p.unvalidated++
		}
		p.Report(findings[i]...)
	}
	return reportCatalogFailures(p)
}

// reportCatalogFailures fails unless all that keeps a schema from being read is --offline.
func reportCatalogFailures(p *Pass) error {
	for _, err := range p.Repository.Catalog.Failures() {
		if !errors.Is(err, fault.ErrOffline) {
			return fmt.Errorf("--schema-location: %w", err)
		}
		p.Report(finding.New(finding.NotCached, "a schema is not in the cache: %v", err).Because("schema").
			WithFix("run once without --offline, with the same --cache-dir"))
	}
	return nil
}

// validation is the work on one State.
type validation struct {
	*Pass
	*inspector
	// base is nil if there is none.
	base    *evidence
	sources *locate.Sources
}

func (v *validation) findingsOf(object manifest.Object, result validate.Result) finding.List {
	if len(result.Problems) == 0 {
		return nil
	}
	var atBase validate.Result
	if v.base != nil {
		atBase = v.base.resultOf(object)
	}
	var findings finding.List
	for _, problem := range result.Problems {
		f := problemFinding(object, object, problem)
		switch {
		case problem.Need == validate.Need{}:
		case v.base == nil:
			f = v.excuseBootstrapped(problem, weighWithoutBase(v.After, object, problem, f))
		default:
			f = v.base.weigh(v.Validator, reference{object, result, atBase, problem}, f)
		}
		findings = append(findings, f)
	}
	if v.base != nil {
		findings = v.base.baselineOf(object, atBase).Mark(findings)
	}
	var reported finding.List
	for i, f := range findings {
		if f.Severity != finding.Off && (!f.IsExisting || v.Policy.CountsExisting) {
			reported = append(reported, v.locate(f, object, result.Problems[i]))
		}
	}
	return reported
}

// excuseBootstrapped makes a missing namespace uncertain if another tool of the repository may create it.
func (v *validation) excuseBootstrapped(problem validate.Problem, f finding.Finding) finding.Finding {
	if problem.Code != finding.NamespaceUnknown || f.IsUncertain {
		return f
	}
	if file := v.Repository.Bootstraps(problem.Need.Namespace()); file != "" {
		f.IsUncertain = true
		return f.WithFix("add the Namespace, unless %s creates it before Flux starts", file)
	}
	return f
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

var listIndex = regexp.MustCompile(`\[\d+\]`)

// withoutIndexes returns what stays the same of a field when its item moves in a list.
func withoutIndexes(field string) string { return listIndex.ReplaceAllString(field, "") }

// withNames returns a field with the name of each item in place of its index. Not every item has one.
func withNames(object manifest.Object, field string) string {
	var value any = object.Fields()
	steps := validate.Steps(field)
	for i, step := range steps {
		_, isItem := value.([]any)
		value = locate.StepInto(value, step)
		if item, _ := value.(manifest.Map); isItem {
			steps[i] = manifest.GetString(item, "name")
		}
	}
	return strings.Join(steps, ".")
}

// problemFinding returns a finding that still lacks its place. The problem is that of one version of the object.
func problemFinding(object, version manifest.Object, problem validate.Problem) finding.Finding {
	f := finding.New(problem.Code, "%s %s", cmp.Or(problem.Field, "the object"), problem.Text).
		About(object.ID).In(withNames(version, problem.Field)).WithFix("%s", problem.Fix)
	f.IsUncertain = problem.IsUncertain
	f.IsGuess = problem.IsGuess
	f.Missing = problem.Need.ID
	if problem.Need.Key != "" {
		f.Field += " " + problem.Need.Key
	}
	return f
}

// locate gives a finding the file and the line that wrote its field.
func (v *validation) locate(f finding.Finding, object manifest.Object, problem validate.Problem) finding.Finding {
	file, line := v.sources.Locate(object, validate.Steps(problem.Field))
	place := file
	if line > 0 {
		place = fmt.Sprintf("%s:%d", file, line)
	}
	f.Message = fmt.Sprintf("%s (%s): %s", object.ID, place, f.Message)
	if problem.Need != (validate.Need{}) {
		return f.At(file, line).Because(problem.Text)
	}
	if v.base != nil && !v.base.isChanged(object) {
		crd, _ := v.Provider(validate.DefinitionNeed(object.ID))
		f.RelatedFile = crd.Origin
	}
	return f.At(file, line).Because(place + " " + withoutIndexes(problem.Field) + " " + problem.Text)
}
