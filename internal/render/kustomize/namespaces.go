package kustomize

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"gitops-build/internal/manifest"
)

// Kustomize resolves a name only within a namespace. Filling in a chart object's
// namespace lets it find the objects there, and hides from it those that have
// none. If any of those was renamed, a second build without filling shows which
// references lead to it.

// renamedBare returns the names of objects that were renamed and have no namespace.
func (r *run) renamedBare() map[string]bool {
	var scopes manifest.Scopes
	names := map[string]bool{}
	for _, result := range r.results {
		id := result.ID()
		if (id.Namespace == "" || id.Namespace == resid.DefaultNamespace) && scopes.Namespaced(id) && !r.sources.keptName(id) {
			names[id.Name] = true
		}
	}
	return names
}

func (r *run) mayHaveLostReferences() bool {
	return slices.ContainsFunc(r.results, func(result result) bool { return result.FilledNamespace != "" }) && len(r.renamedBare()) > 0
}

// takeReferences copies from an unfilled build the references that r left unresolved.
func (r *run) takeReferences(bare *run) {
	renamed, existing := r.renamedBare(), map[string]bool{}
	twins := map[int]manifest.Map{}
	for _, result := range bare.results {
		twins[result.mark] = result.Fields
	}
	for _, result := range r.results {
		existing[result.ID().Name] = existing[result.ID().Name] || !r.sources.keptName(result.ID())
	}
	var take func(value, twin any) any
	take = func(value, twin any) any {
		switch value := value.(type) {
		case string:
			if name, _ := twin.(string); renamed[name] && !existing[value] {
				return name
			}
		case manifest.Map:
			twin, _ := twin.(manifest.Map)
			for key, child := range value {
				value[key] = take(child, twin[key])
			}
		case []any:
			twin, _ := twin.([]any)
			for i := range min(len(value), len(twin)) {
				value[i] = take(value[i], twin[i])
			}
		}
		return value
	}
	for _, result := range r.results {
		if result.FilledNamespace != "" {
			take(result.Fields, twins[result.mark])
		}
	}
}

// reportConflicts finds objects that were put in their release's namespace
// although a kustomization around them asks for another.
func (r *run) reportConflicts() {
	scopes := manifest.ScopesOf(r.drafts(), r.env.Summary().OmittedCRDs)
	for _, result := range r.results {
		outer, id := result.enclosing, result.ID()
		if result.FilledNamespace == "" || outer == nil || outer.Namespace == result.FilledNamespace || !scopes.Namespaced(id) {
			continue
		}
		r.env.Report(manifest.NewFinding(manifest.NamespaceConflict, manifest.SeverityError,
			"%s/%s gets its release's namespace %q, but %s asks for %q", id.Kind, id.Name, id.Namespace, outer.name, outer.Namespace).
			About(id).At(outer.name, outer.lineWith("namespace:")).
			WithFix("give the chart the namespace %q, or set the object's namespace with a patch", outer.Namespace))
	}
}
