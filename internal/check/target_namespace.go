package check

import (
	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

func init() {
	register("target_namespace", Objects, movedByTargetNamespace, finding.NamespaceMoved, finding.NamespaceCollision)
}

// movedByTargetNamespace reports what Flux's targetNamespace does to the objects that name another namespace.
func movedByTargetNamespace(p *Pass) error {
	const fix = "use --default-namespace in place of --target-namespace, which fills in only the missing ones"
	target := p.After.Settings.TargetNamespace
	root := p.After.Root()
	if target == "" || root.Kind == cluster.Kustomization {
		return nil
	}
	objects := p.After.Objects
	if root.Built != nil {
		objects = root.Built
	}
	scopes := manifest.ScopesIn(p.After.Kinds.ClusterScoped)
	first := map[manifest.ID]manifest.ID{}
	for _, object := range objects {
		id := object.ID
		switch {
		case id.IsCore("Namespace"):
			id.Name = target
		case scopes.Namespaced(id):
			id.Namespace = target
		}
		if id != object.ID && (object.ID.Namespace != "" || id.IsCore("Namespace")) {
			p.Report(finding.New(finding.NamespaceMoved, "the target namespace turns %s into %s", object.ID, id).
				On(object).WithFix(fix))
		}
		if other, exists := first[id]; !exists {
			first[id] = object.ID
		} else if other != object.ID {
			p.Report(finding.New(finding.NamespaceCollision, "the target namespace turns both %s and %s into %s, "+
				"so Flux cannot apply the artifact", other, object.ID, id).On(object).
				WithFix("rename one of them, or " + fix))
		}
	}
	return nil
}
