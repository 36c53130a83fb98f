package flux

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gitops-build/internal/finding"
	"gitops-build/internal/fluxobjects"
	"gitops-build/internal/manifest"
	"gitops-build/internal/secret"
)

// Built returns the objects of each followed Kustomization as kustomize leaves them.
func (c *Cluster) Built() []manifest.Draft {
	var drafts []manifest.Draft
	for _, k := range c.followed() {
		for _, draft := range k.Build.Drafts {
			draft.Owner = k.Name()
			drafts = append(drafts, draft)
		}
	}
	return drafts
}

// Outline describes each Kustomization, and says where in the result of Built it is defined.
func (c *Cluster) Outline() []fluxobjects.Kustomization {
	offsets, count := map[*Kustomization]int{}, 0
	for _, k := range c.followed() {
		offsets[k], count = count, count+len(k.Build.Drafts)
	}
	outline := make([]fluxobjects.Kustomization, len(c.Kustomizations))
	for i, k := range c.Kustomizations {
		outline[i] = fluxobjects.Kustomization{
			ID: k.ID, Name: k.Name(), Index: -1, IsFollowed: k.Build != nil,
			Prunes: k.Prunes(), Orphans: k.Orphans(), TargetNamespace: k.spec.TargetNamespace,
			HasDecryption: k.spec.Decryption != nil, HasPostBuild: k.spec.PostBuild != nil,
		}
		if k.Parent != nil {
			outline[i].Parent, outline[i].Index = k.Parent.Name(), offsets[k.Parent]+k.Index
		}
	}
	return outline
}

// obstacles returns what keeps a Kustomization from being published with the same effect as it has now.
func (c *Cluster) obstacles(k *Kustomization, forbidsCrossNamespace bool) finding.List {
	var findings finding.List
	refuse := func(fix, format string, args ...any) {
		found := k.finding(finding.NotPortable, "cannot be published: %s", fmt.Sprintf(format, args...)).WithFix("%s", fix)
		found.Severity = finding.Error
		findings = append(findings, found)
	}
	switch settings := k.settings(); {
	case k.IsBlocked:
		refuse("correct the path, or provide the key or the variable, with --substitute or --with-objects", "%s", cmp.Or(k.NotFollowed, "its path does not exist"))
	case k.Build == nil:
	case k.inherited.firstIn(settings) != "":
		refuse("provide the variable with --substitute or --with-objects; or write it as $${…}, and give this Kustomization a postBuild",
			"its patches, images or names depend on ${%s}, which is not known here", k.inherited.firstIn(settings))
	case secret.HasMetadata(k.Definition.Fields):
		refuse("move its secrets to a Secret that substituteFrom names", "it is encrypted, so its source and path cannot be changed")
	case forbidsCrossNamespace && k.ID.Namespace != c.round.Namespace:
		refuse("give it a source in another repository, which is not followed", "kustomize-controller runs with --no-cross-namespace-refs, and the artifact's source is in %s", c.round.Namespace)
	case len(c.round.appliedBy[k]) > 1:
		refuse("keep it in one of them", "it is applied by both %s", strings.Join(c.round.appliedBy[k], " and "))
	case slices.ContainsFunc(k.Build.Drafts, hasBuildAnnotations):
		findings = append(findings, k.finding(finding.NotPortable, "loses the origin annotations of its objects when it is published, since kustomize removes them in its next build").
			WithFix("if nothing reads them, allow this finding"))
	}
	return findings
}

func hasBuildAnnotations(draft manifest.Draft) bool {
	return draft.Annotation("config.kubernetes.io/origin") != "" || draft.Annotation("alpha.config.kubernetes.io/transformations") != ""
}

// forbidsCrossNamespace reports whether Flux is locked down for tenants.
func (c *Cluster) forbidsCrossNamespace() bool {
	controller := c.round.objects.byID[manifest.ID{Group: "apps", Kind: "Deployment", Namespace: c.round.Namespace, Name: "kustomize-controller"}]
	instance := c.round.objects.byID[manifest.ID{Group: "fluxcd.controlplane.io", Kind: "FluxInstance", Namespace: c.round.Namespace, Name: "flux"}]
	if instance != nil && manifest.Get(instance.Fields, "spec", "cluster", "multitenant") == true {
		return true
	}
	return controller != nil && slices.ContainsFunc(manifest.GetMaps(controller.Fields, "spec", "template", "spec", "containers"), func(container manifest.Map) bool {
		arguments := manifest.GetList(container, "args")
		return slices.Contains(arguments, "--no-cross-namespace-refs=true") || slices.Contains(arguments, "--no-cross-namespace-refs")
	})
}
