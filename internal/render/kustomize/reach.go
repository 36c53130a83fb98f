package kustomize

import (
	"slices"
	"strings"

	"gitops-build/internal/manifest"
)

// CRD schemas are hidden from kustomize unless something could read or change
// them. A strategic merge patch cannot: it replaces spec.versions whole or not
// at all. Nor can kustomize's default transformers. All else is judged here, and
// in doubt counts as reaching.

// reachesSchemas judges the kustomization's own fields.
func (f *file) reachesSchemas() bool {
	if len(f.Configurations)+len(f.Crds)+len(f.Transformers)+len(f.Validators) > 0 {
		return true
	}
	var paths []string
	for _, label := range f.Labels {
		for _, field := range label.FieldSpecs {
			paths = append(paths, field.Path)
		}
	}
	for _, variable := range f.Vars {
		paths = append(paths, variable.FieldRef.FieldPath)
	}
	for _, replacement := range f.Replacements {
		if replacement.Source != nil {
			paths = append(paths, replacement.Source.FieldPath)
		}
		for _, target := range replacement.Targets {
			if target != nil {
				paths = append(paths, target.FieldPaths...)
			}
		}
	}
	return slices.ContainsFunc(paths, func(path string) bool { return path != "" && reachesSchema(path) })
}

// mentionsSchemaPath judges a JSON patch or a file of replacements.
func mentionsSchemaPath(values []any) bool {
	found := false
	for _, value := range values {
		if fields, ok := value.(manifest.Map); ok && fields["kind"] != nil {
			continue
		}
		manifest.Walk(value, func(at manifest.Path, scalar any) {
			path, isText := scalar.(string)
			switch field := strings.ToLower(at.Shape()); {
			case !isText:
			case field == "path", field == "from", strings.HasSuffix(field, "fieldpath"), strings.HasSuffix(field, "fieldpaths"):
				found = found || reachesSchema(path)
			}
		})
	}
	return found
}

// reachesSchema reports whether a path, in any of kustomize's notations, leads
// to spec.versions, into it, or to something that holds it.
func reachesSchema(path string) bool {
	steps := strings.FieldsFunc(path, func(c rune) bool { return strings.ContainsRune("/.[]", c) })
	for i, want := range []string{"spec", "versions"} {
		if i < len(steps) && steps[i] != want && steps[i] != "*" {
			return false
		}
	}
	return true
}
