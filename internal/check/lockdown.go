package check

import (
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
)

func init() { register("lockdown", Admission, crossNamespaceReferences, finding.CrossNamespaceRefused) }

// guardedReferences lists the fields that --no-cross-namespace-refs applies to. Each holds a reference, or a list.
var guardedReferences = []struct {
	group, kind string
	field       []string
}{
	{"kustomize.toolkit.fluxcd.io", "Kustomization", []string{"sourceRef"}},
	{"helm.toolkit.fluxcd.io", "HelmRelease", []string{"chartRef"}},
	{"helm.toolkit.fluxcd.io", "HelmRelease", []string{"chart", "spec", "sourceRef"}},
	{"notification.toolkit.fluxcd.io", "Alert", []string{"eventSources"}},
	{"notification.toolkit.fluxcd.io", "Receiver", []string{"resources"}},
	{"image.toolkit.fluxcd.io", "ImagePolicy", []string{"imageRepositoryRef"}},
	{"image.toolkit.fluxcd.io", "ImageUpdateAutomation", []string{"sourceRef"}},
}

// crossNamespaceReferences reports each reference that a controller which is locked down for tenants refuses.
func crossNamespaceReferences(p *Pass) error {
	p.reportNew(func(m *reconcile.Model) finding.List {
		var findings finding.List
		for _, guarded := range guardedReferences {
			if !m.Controller(guarded.kind).ForbidsCrossNamespace {
				continue
			}
			for _, object := range m.OfKind(guarded.group, guarded.kind) {
				findings = append(findings, refusedReferences(object, guarded.field)...)
			}
		}
		return findings
	})
	return nil
}

func refusedReferences(object *reconcile.Object, field []string) finding.List {
	var findings finding.List
	references := append(manifest.GetMaps(object.Spec(), field...), manifest.GetMap(object.Spec(), field...))
	for _, reference := range references {
		id := manifest.IDOf(manifest.Map{"kind": reference["kind"], "metadata": reference})
		if id.Namespace == "" || object.ID.Namespace == "" || id.Namespace == object.ID.Namespace ||
			hasVariable(id.Namespace+object.ID.Namespace) {
			continue
		}
		f := onObject(object, finding.CrossNamespaceRefused, "refers to %s in the namespace %s, and its controller "+
			"refuses that under --no-cross-namespace-refs", id.Name, id.Namespace).WithFix("put both in one namespace")
		f.Missing = id
		findings = append(findings, f)
	}
	return findings
}
