package kustomize

import (
	"context"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
)

func (e *evaluator) renderChart(ctx context.Context, in scope, chart kustomization.Chart) ([]*object, error) {
	chart = chart.Inherit(in.chartNamespace, e.AsKustomize)
	release, err := e.Charts.Render(ctx, chart)
	if err != nil {
		return nil, err
	}
	e.report(release.Findings...)
	e.omittedCRDs = append(e.omittedCRDs, release.OmittedCRDs...)
	objects := make([]*object, len(release.Objects))
	hookNames := manifest.HookNames{}
	for i, tree := range release.Objects {
		o := e.admit(tree.Clone())
		// Kustomize's namespace leaves a chart's objects alone.
		put(o.Root, stringNode("true"), "metadata", "annotations", konfig.HelmGeneratedAnnotation)
		o.enclosing = in.outermost
		o.mayRepeat = o.GetName() == "" || !e.AsKustomize && (o.isHook() || o.ID().IsCRD())
		if !e.AsKustomize {
			if err := e.ensureName(o, hookNames); err != nil {
				return nil, err
			}
		}
		objects[i] = o
	}
	if !e.AsKustomize && chart.Namespace != "" {
		fillNamespace(objects, chart.Namespace)
	}
	return objects, nil
}

// fillNamespace gives the release's namespace to each namespaced object that has
// none, as Helm does when it applies them.
func fillNamespace(objects []*object, namespace string) {
	scopes := scopesOf(objects)
	for _, o := range objects {
		if id := o.ID(); id.Namespace == "" && scopes.Namespaced(id) {
			put(o.Root, stringNode(namespace), "metadata", "namespace")
			o.FilledNamespace = namespace
			// A subject that names the object without a namespace now gets this one.
			o.StorePreviousId()
			o.readIDs()
		}
	}
}

// scopesOf knows the kinds that the CRDs among objects, and the omitted ones, define.
func scopesOf(objects []*object, omittedCRDs ...manifest.Draft) manifest.Scopes {
	crds := slices.Clip(omittedCRDs)
	for _, o := range objects {
		if o.currentID().Kind != "CustomResourceDefinition" {
			continue
		}
		text := func(keys ...string) string { return manifest.ChildText(o.Root, keys...) }
		crds = append(crds, manifest.Draft{Fields: manifest.Map{
			"apiVersion": text("apiVersion"), "kind": text("kind"),
			"spec": manifest.Map{"group": text("spec", "group"), "scope": text("spec", "scope"), "names": manifest.Map{"kind": text("spec", "names", "kind")}},
		}})
	}
	return manifest.ScopesOf(crds)
}

// settleNamespaces judges namespaces once every CRD of the tree is known.
func (e *evaluator) settleNamespaces(objects []*object) {
	scopes := scopesOf(objects, e.omittedCRDs...)
	for _, o := range objects {
		id := o.ID()
		if id.Namespace != o.FilledNamespace {
			o.FilledNamespace = ""
		}
		switch outer := o.enclosing; {
		case id.Namespace == "":
		case !scopes.Namespaced(id):
			e.dropStrayNamespace(o)
		case o.FilledNamespace != "" && outer != nil && outer.Namespace != id.Namespace:
			e.report(finding.New(finding.NamespaceConflict,
				"%s/%s gets its release's namespace %q, but %s asks for %q", id.Kind, id.Name, id.Namespace, outer.Name, outer.Namespace).
				About(id).At(outer.Name, outer.NamespaceAt.Line).
				WithFix("give the chart the namespace %q, or set the object's namespace with a patch", outer.Namespace))
		}
	}
}

// dropStrayNamespace takes back the namespace that kustomize gives a cluster-scoped
// kind that it does not know. The API server ignores it, so this is never a warning.
func (e *evaluator) dropStrayNamespace(o *object) {
	if o.namespacedBy == nil || o.currentID().IsClusterScoped() || e.AsKustomize {
		return
	}
	put(o.Root, nil, "metadata", "namespace")
	e.reportMisapplied(*o.namespacedBy, o, "", "kustomize gives a namespace to %s, which is cluster-scoped", o)
}
