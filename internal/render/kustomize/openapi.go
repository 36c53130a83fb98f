package kustomize

import (
	"sync"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/yaml"

	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/render/strategicmerge"
)

// globalSchema guards the OpenAPI schema that kustomize's filters keep in a
// global. Only a tree with the field openapi changes it, and that one runs alone.
var globalSchema sync.RWMutex

// builtinSchemas has the library load its schema under the lock, since it reads that global without one.
var builtinSchemas = sync.OnceValue(func() *strategicmerge.Schemas {
	globalSchema.Lock()
	defer globalSchema.Unlock()
	return (*strategicmerge.Schemas)(nil).With(openapi.Schema().Definitions)
})

// lockSchema prepares the schemas that the tree needs, until the result is called.
func (e *evaluator) lockSchema() (unlock func()) {
	needsSchemas := false
	e.top.Walk(func(k *kustomization.Kustomization, _ string) {
		e.ownsSchema = e.ownsSchema || k.OpenAPI != nil
		needsSchemas = needsSchemas || usesSchemas(k)
	})
	if needsSchemas || e.ownsSchema {
		e.schemas = builtinSchemas()
	}
	if !e.ownsSchema {
		globalSchema.RLock()
		return globalSchema.RUnlock
	}
	globalSchema.Lock()
	openapi.ResetOpenAPI()
	return func() {
		defer globalSchema.Unlock()
		openapi.ResetOpenAPI()
		openapi.Schema()
	}
}

// usesSchemas reports whether k may merge a patch or create a field. Loading the schemas is too slow to do for every tree.
func usesSchemas(k *kustomization.Kustomization) bool {
	for _, step := range k.Steps() {
		switch action := step.Action.(type) {
		case kustomization.Replacements:
			return true
		case kustomization.Patches:
			for _, p := range action.List {
				if len(p.Strategic) > 0 {
					return true
				}
			}
		}
	}
	return k.HasPluginBases()
}

// useOpenAPI takes the field openapi, which may be nil. Only the first of a tree
// counts, so an overlay's hides a base's. Kustomize's filters use it in place of
// the built-in schema, where the right result of a patch goes by both.
func (e *evaluator) useOpenAPI(field *kustomization.OpenAPI) error {
	if field == nil || e.hasOpenAPI {
		return nil
	}
	e.hasOpenAPI = true
	if _, hasPath := field.Field["path"]; hasPath {
		var swagger spec.Swagger
		data, err := yaml.YAMLToJSON(field.Schema.Data)
		if err != nil || swagger.UnmarshalJSON(data) != nil {
			return field.At.Errorf("%s is not an OpenAPI 2 schema", field.Schema.Name).WithFix("give a file with definitions, as kustomize openapi fetch prints it")
		}
		e.schemas = e.schemas.With(swagger.Definitions)
	}
	if err := openapi.SetSchema(field.Field, field.Schema.Data, false); err != nil {
		return field.At.Errorf("openapi: %w", err).WithFix("give only a path, or the version %s", openapi.DefaultOpenAPI)
	}
	return nil
}
