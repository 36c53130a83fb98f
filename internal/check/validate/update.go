package validate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"gitops-build/internal/kubeupdate"
	"gitops-build/internal/manifest"
)

// schemaOf returns the schema of a custom resource, or nil if no CRD is known for it.
// Validate reports a schema that does not compile.
func (v *Validator) schemaOf(fields manifest.Map) *compiledSchema {
	definitions := v.definitionsOf(manifest.IDOf(fields))
	_, version, _ := strings.Cut(manifest.GetString(fields, "apiVersion"), "/")
	if len(definitions) == 0 || versionIn(definitions[0].head(), version) == nil {
		return nil
	}
	schema, err := definitions[0].schema(version)
	if err != nil {
		return nil
	}
	return schema
}

// WithDefaults returns a copy of a custom resource with the defaults of its CRD. ok is false if that is not known.
func (v *Validator) WithDefaults(fields manifest.Map) (stored manifest.Map, ok bool) {
	stored = manifest.Clone(fields)
	schema := v.schemaOf(fields)
	if schema != nil {
		defaulting.PruneNonNullableNullsWithoutDefaults(stored, schema.structural)
		defaulting.Default(stored, schema.structural)
	}
	return stored, schema != nil
}

// Refusals returns what the rules of a CRD that use oldSelf say against a change to one of its resources.
func (v *Validator) Refusals(ctx context.Context, before, after manifest.Map) []kubeupdate.Refusal {
	schema := v.schemaOf(after)
	if schema == nil || schema.rules == nil || before["apiVersion"] != after["apiVersion"] {
		return nil
	}
	in := &inspection{settings: v.cluster.Settings}
	before, _ = v.WithDefaults(before)
	after, _ = v.WithDefaults(after)
	in.skipUnknown(before, nil)
	in.skipUnknown(after, nil)
	const budget = celconfig.RuntimeCELCostBudget
	errs, _ := schema.rules.Validate(ctx, nil, schema.structural, after, before, budget)
	// Validate reports what is wrong with the object by itself.
	alone, _ := schema.rules.Validate(ctx, nil, schema.structural, after, nil, budget)
	var refusals []kubeupdate.Refusal
	for _, err := range errs {
		isSame := func(other *field.Error) bool { return other.Field == err.Field && other.Detail == err.Detail }
		path := strings.TrimPrefix(err.Field, "<nil>")
		// A rule that fails to run may read a field that only the cluster fills in.
		if slices.ContainsFunc(alone, isSame) || in.isSkipped(path) || strings.Contains(err.Detail, "evaluating rule") {
			continue
		}
		detail, _, _ := strings.Cut(err.Detail, "\n")
		refusals = append(refusals, kubeupdate.Refusal{
			Field: path, Text: fmt.Sprintf("changes %s against a rule of its CRD (%s)", cmp.Or(path, "itself"), detail),
		})
	}
	return refusals
}
