package check

import (
	"fmt"
	"regexp"
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

func init() { register("namespaces", Objects, missingNamespaces, finding.NamespaceMissing) }

// missingNamespaces gives at most one finding, since there are either no such objects or many.
// It leaves out the objects for which the finding is allowed.
func missingNamespaces(p *Pass) error {
	scopes := manifest.ScopesIn(p.After.Kinds.ClusterScoped)
	var bare manifest.Set
	for _, object := range mayNeedNamespace(p.After) {
		id := object.ID
		if id.Namespace == "" && scopes.Namespaced(id) && !p.Policy.Allows(finding.NamespaceMissing, id) {
			bare = append(bare, object)
		}
	}
	if len(bare) == 0 {
		return nil
	}
	message := fmt.Sprintf("%s has no namespace", bare[0].ID)
	if len(bare) > 1 {
		message = fmt.Sprintf("%s and %d more have no namespace", bare[0].ID, len(bare)-1)
	}
	p.Report(finding.New(finding.NamespaceMissing, "%s", message).On(bare[0]).
		WithFix("give the target a namespace, or give Flux one with --target-namespace"))
	return nil
}

var builtInGroup = regexp.MustCompile(
	`^(|apps|batch|policy|autoscaling|(networking|rbac\.authorization|discovery|coordination)\.k8s\.io|` +
		`\w+\.toolkit\.fluxcd\.io)$`)

// mayNeedNamespace returns the objects to which nothing is known to give a namespace later.
func mayNeedNamespace(x *cluster.Index) manifest.Set {
	root := x.Root()
	switch {
	case root.Kind == cluster.Kustomization:
		// In a whole cluster many CRDs come from elsewhere, so only the kinds of a known scope count.
		return slices.DeleteFunc(slices.Clone(x.Objects), func(object manifest.Object) bool {
			id := object.ID
			return id.Namespace != "" || secret.IsCiphertext(id.Kind) ||
				!builtInGroup.MatchString(id.Group) && !slices.Contains(x.Kinds.Defined, id.GroupKind())
		})
	case root.Kind == cluster.Artifact || x.Settings.TargetNamespace != "":
		return nil
	case root.Built != nil:
		return root.Built
	}
	return x.Objects
}
