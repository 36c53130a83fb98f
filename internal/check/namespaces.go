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

// missingNamespaces gives one finding for the objects that the change leaves without a namespace, and one for those
// that the base does, since there are either no such objects or many.
func missingNamespaces(p *Pass) error {
	var earlier map[manifest.ID]manifest.Object
	if p.Before != nil {
		earlier = withoutNamespace(p, p.Before).ByID()
	}
	var introduced, existing manifest.Set
	for _, object := range withoutNamespace(p, p.After) {
		if _, existed := earlier[object.ID]; existed {
			existing = append(existing, object)
		} else {
			introduced = append(introduced, object)
		}
	}
	reportWithoutNamespace(p, introduced, false)
	reportWithoutNamespace(p, existing, true)
	return nil
}

// withoutNamespace leaves out the objects for which the finding is allowed.
func withoutNamespace(p *Pass, x *cluster.Index) manifest.Set {
	scopes := manifest.ScopesIn(x.Kinds.ClusterScoped)
	var bare manifest.Set
	for _, object := range mayNeedNamespace(x) {
		id := object.ID
		if id.Namespace == "" && scopes.Namespaced(id) && !p.Policy.Allows(finding.NamespaceMissing, id) {
			bare = append(bare, object)
		}
	}
	return bare
}

func reportWithoutNamespace(p *Pass, bare manifest.Set, isExisting bool) {
	if len(bare) == 0 {
		return
	}
	// A trailer is for one object, so each error needs a finding of its own.
	if len(bare) > 1 && p.Policy.Severities[finding.NamespaceMissing] == finding.Error {
		for _, object := range bare {
			reportWithoutNamespace(p, manifest.Set{object}, isExisting)
		}
		return
	}
	message := fmt.Sprintf("%s has no namespace", bare[0].ID)
	if len(bare) > 1 {
		message = fmt.Sprintf("%s and %d more have no namespace", bare[0].ID, len(bare)-1)
	}
	f := finding.New(finding.NamespaceMissing, "%s", message).On(bare[0]).Because("namespace").
		WithFix("set metadata.namespace, or fill in the missing ones with --default-namespace")
	if p.After.Root().Kind == cluster.Kustomization {
		f = f.WithFix("set metadata.namespace, or targetNamespace in its Kustomization")
	}
	f.IsExisting = isExisting
	// A root that is defined elsewhere may have a targetNamespace, although flux bootstrap gives it none.
	f.IsGuess = !slices.ContainsFunc(bare, func(object manifest.Object) bool {
		return p.After.Owner(object).IsDefined()
	})
	p.Report(f)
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
