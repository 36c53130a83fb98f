package reconcile

import (
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// UnknownFields names the fields of an object whose values are not known here, without their paths. Those hold
// ciphertext, a variable that Flux will replace, or what was made from a placeholder for an encrypted value.
func (m *Model) UnknownFields(o *Object) []string {
	var names []string
	for _, gap := range m.GapsOf(cluster.UnknownVariable) {
		// A release passes the variables of its values on to any of its objects.
		if gap.Object == o.ID || o.By != nil && gap.Object == o.By.ID {
			names = append(names, gap.Name)
		}
	}
	// A plain target or an artifact leaves all its variables to Flux.
	leavesVariables := m.Root().Kind != cluster.Kustomization
	var fields []string
	manifest.Walk(o.Map(), func(path manifest.Path, scalar any) {
		text, _ := scalar.(string)
		isNamed := func(name string) bool { return strings.Contains(text, name) }
		isVariable := strings.Contains(text, "${") && (leavesVariables || slices.ContainsFunc(names, isNamed))
		if isVariable || secret.IsCiphertext(text) {
			fields = append(fields, path.Last())
		}
	})
	for _, unchecked := range m.Unchecked {
		if unchecked.ID == o.ID && len(unchecked.Path) > 0 {
			fields = append(fields, unchecked.Path.Last())
		}
	}
	return fields
}

// IsAllKnown reports whether the Model has the objects of every Kustomization and HelmRelease of a cluster.
func (m *Model) IsAllKnown() bool {
	isUnknown := func(a *Applier) bool { return !a.IsKnown() && !a.IsRemote() }
	return m.IsCluster() && !slices.ContainsFunc(m.Appliers, isUnknown)
}
