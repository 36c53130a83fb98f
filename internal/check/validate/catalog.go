package validate

import (
	"context"

	"gitops-build/internal/catalog"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

// checkInCatalog validates an object against the schema that a catalog has for it, if it has one. c may be nil.
func (in *inspection) checkInCatalog(ctx context.Context, c *catalog.Catalog, apiVersion string) (isValidated bool) {
	schema := c.Schema(ctx, apiVersion, in.id.Kind)
	if schema == nil {
		return false
	}
	object := manifest.Clone(in.fields)
	delete(object, "status")
	for _, violation := range schema.Validate(object, in.settings.isUnknown) {
		if violation.UnknownField != "" {
			in.addUnknownField(violation.Field, violation.UnknownField, violation.KnownFields)
			continue
		}
		in.add(Problem{
			Code: finding.InvalidObject, Field: violation.Field, Text: violation.Text,
			Fix: "correct it; if the cluster's CRD is newer than " + schema.Name + ", pass that with --with-objects",
		})
	}
	return true
}
