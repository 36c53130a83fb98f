package check

import (
	"bytes"
	"context"

	"gitops-build/internal/check/validate"
	"gitops-build/internal/cluster"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
)

// inspector validates the objects of one State. It is safe for concurrent use.
type inspector struct {
	*validate.Validator
	index *cluster.Index
	// twins holds the objects with other placeholders, and large the CRDs whose schemas are not checked.
	twins, installed, large map[manifest.ID]manifest.Object
	// unitOf holds the unit of each object whose result a cache may keep.
	unitOf  map[objectKey]*cluster.Unit
	results memo.Map[*cluster.Unit, map[objectKey]validate.Result]
}

func newInspector(p *Pass, c validate.Cluster, largeCRDs manifest.Set) *inspector {
	c.Catalog = p.Repository.Catalog
	return &inspector{
		Validator: validate.New(c, p.Repository.Schemas), index: c.Index,
		twins: c.Index.PlaceholderRender.ByID(), installed: c.Index.Installed().ByID(), large: largeCRDs.ByID(),
	}
}

// subjectOf says how to validate an object. If there is no need or no way to, it returns the result instead.
func (x *inspector) subjectOf(object manifest.Object) (validate.Subject, *validate.Result) {
	subject := validate.Subject{Object: object}
	subject.ByHelm = x.index.IsInstalledByHelm(object)
	_, subject.SkipSchemas = x.large[object.ID]
	_, isRelease := x.installed[object.ID]
	switch twin, hasTwin := x.twins[object.ID]; {
	case !subject.ByHelm && cluster.IsSkipped(object):
		// Flux never applies it, so nothing is left to check.
		return subject, &validate.Result{IsValidated: true}
	case x.index.HasPlaceholders && !hasTwin && !isRelease:
		// Its name, or that it exists, depends on an encrypted value.
		return subject, &validate.Result{}
	case hasTwin && !bytes.Equal(twin.YAML, object.YAML):
		subject.Twin = twin.Fields()
	}
	return subject, nil
}

// objectKey tells the objects of a State apart. The copies of one share its YAML.
type objectKey struct {
	yaml  *byte
	owner string
}

func keyOf(object manifest.Object) objectKey { return objectKey{&object.YAML[0], object.Owner} }

// useUnits makes inspect take a whole unit at once, so that a cache can spare it the work on an unchanged one.
// It must come before the first call.
func (x *inspector) useUnits() {
	x.unitOf = make(map[objectKey]*cluster.Unit, len(x.index.Objects))
	for _, unit := range x.index.Units {
		for _, object := range unit.Applied {
			if unit.IsCacheable {
				x.unitOf[keyOf(object)] = unit
			}
		}
	}
}

func (x *inspector) inspect(ctx context.Context, object manifest.Object) validate.Result {
	unit := x.unitOf[keyOf(object)]
	if unit != nil && !object.ID.IsCRD() {
		return x.resultsOf(ctx, unit)[keyOf(object)]
	}
	switch subject, settled := x.subjectOf(object); {
	case settled != nil:
		return *settled
	case unit != nil:
		// A CRD is slow to validate, and is seldom needed at the base, so it has an entry of its own.
		return x.ValidateUnit(ctx, []validate.Subject{subject})[0]
	default:
		return x.Validate(ctx, object, subject.Options)
	}
}

// inspectAll is inspect for many objects, in parallel.
func (x *inspector) inspectAll(ctx context.Context, objects manifest.Set) []validate.Result {
	if units := x.index.Units; len(x.unitOf) > 0 {
		memo.Each(len(units), func(i int) {
			if units[i].IsCacheable {
				x.resultsOf(ctx, units[i])
			}
		})
	}
	results := make([]validate.Result, len(objects))
	memo.Each(len(objects), func(i int) { results[i] = x.inspect(ctx, objects[i]) })
	return results
}

// resultsOf validates the objects of a unit, except for its CRDs.
func (x *inspector) resultsOf(ctx context.Context, unit *cluster.Unit) map[objectKey]validate.Result {
	results, _ := x.results.Do(unit, func() (map[objectKey]validate.Result, error) {
		results := make(map[objectKey]validate.Result, len(unit.Applied))
		subjects := make([]validate.Subject, 0, len(unit.Applied))
		for _, object := range unit.Applied {
			if subject, settled := x.subjectOf(object); settled != nil {
				results[keyOf(object)] = *settled
			} else if !object.ID.IsCRD() {
				subjects = append(subjects, subject)
			}
		}
		for i, result := range x.ValidateUnit(ctx, subjects) {
			results[keyOf(subjects[i].Object)] = result
		}
		return results, nil
	})
	return results
}
