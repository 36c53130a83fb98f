package helm

import "gitops-build/internal/manifest"

// FillNamespace gives the release's namespace to each namespaced object that has
// none, as Helm does when it applies them.
func FillNamespace(drafts []manifest.Draft, namespace string) {
	scopes := manifest.ScopesOf(drafts)
	for i, draft := range drafts {
		if id := draft.ID(); namespace != "" && id.Namespace == "" && scopes.Namespaced(id) {
			manifest.Put(draft.Fields, namespace, "metadata", "namespace")
			drafts[i].FilledNamespace = namespace
		}
	}
}
