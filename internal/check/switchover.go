package check

import (
	"cmp"
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
)

func init() {
	register("switchover", Units, lostByPublishing, finding.ChartFollowsGit, finding.VerificationDropped,
		finding.SourceKept)
}

// lostByPublishing reports what a cluster's artifact does not take over from its sources.
func lostByPublishing(p *Pass) error {
	if !p.After.Settings.IsPublished || p.After.Root().Kind != cluster.Kustomization {
		return nil
	}
	for _, object := range p.After.Objects {
		if object.ID.Group != "helm.toolkit.fluxcd.io" || object.ID.Kind != "HelmRelease" {
			continue
		}
		if source := chartSource(p.After, object); source.Kind == "GitRepository" && !isPinned(p.After, source) {
			p.Report(finding.New(finding.ChartFollowsGit, "%s takes its chart from %s, so a change to the chart "+
				"reaches the cluster without a push, and promote does not roll it back", object.ID, source).On(object).
				WithFix("publish the chart to a registry, or pin the source to a tag or a commit"))
		}
	}
	reportUnitsLeftInGit(p)
	if !p.After.Settings.VerifiesArtifact {
		reportVerifiedSources(p)
	}
	return nil
}

// reportUnitsLeftInGit reports each Kustomization of this repository whose definition comes from a template.
func reportUnitsLeftInGit(p *Pass) {
	for _, unit := range p.After.UnitsOf(cluster.Kustomization) {
		_, isNotFollowed := p.After.NotFollowed(unit)
		if unit.Parent == nil || unit.Parent.Kind == cluster.Kustomization || unit.Source.IsFetched || isNotFollowed {
			continue
		}
		p.Report(aboutUnit(unit, finding.SourceKept, "stays on its source, since %s makes it, so a change to its "+
			"directory reaches the cluster without a push", unit.Parent.ID).Because(unit.Parent.ID.String()).
			WithFix("to publish it with the cluster, write it as a plain Kustomization"))
	}
}

func reportVerifiedSources(p *Pass) {
	var sources []manifest.ID
	for _, unit := range p.After.UnitsOf(cluster.Kustomization) {
		_, isNotFollowed := p.After.NotFollowed(unit)
		if !isNotFollowed && !unit.StaysOnSource && !slices.Contains(sources, unit.Source.ID) {
			sources = append(sources, unit.Source.ID)
		}
	}
	for _, id := range sources {
		for _, source := range p.After.Find(id) {
			if manifest.Get(source.Fields(), "spec", "verify") != nil {
				p.Report(finding.New(finding.VerificationDropped, "%s verifies signatures, and its Kustomizations "+
					"move to an artifact that nothing verifies", id).On(source).
					WithFix("sign the artifact with --sign-key, " +
						"or set verifySecret in the config if a later step signs it"))
			}
		}
	}
}

// chartSource returns the source that holds a HelmRelease's chart, also behind a HelmChart.
func chartSource(x *cluster.Index, release manifest.Object) manifest.ID {
	spec := manifest.GetMap(release.Fields(), "spec")
	if reference := manifest.GetMap(spec, "chart", "spec", "sourceRef"); reference != nil {
		return sourceID(reference, release.ID.Namespace)
	}
	id := sourceID(manifest.GetMap(spec, "chartRef"), release.ID.Namespace)
	if charts := x.Find(id); id.Kind == "HelmChart" && len(charts) > 0 {
		return sourceID(manifest.GetMap(charts[0].Fields(), "spec", "sourceRef"), id.Namespace)
	}
	return id
}

func sourceID(reference manifest.Map, namespace string) manifest.ID {
	return manifest.ID{
		Group:     reconcile.SourceGroup,
		Kind:      manifest.GetString(reference, "kind"),
		Name:      manifest.GetString(reference, "name"),
		Namespace: cmp.Or(manifest.GetString(reference, "namespace"), namespace),
	}
}

// isPinned reports whether a GitRepository names one revision, which then changes only with the artifact.
func isPinned(x *cluster.Index, source manifest.ID) bool {
	return slices.ContainsFunc(x.Find(source), func(object manifest.Object) bool {
		ref := manifest.GetMap(object.Fields(), "spec", "ref")
		switch name := manifest.GetString(ref, "name"); {
		case ref["commit"] != nil:
			return true
		case name != "":
			return strings.HasPrefix(name, "refs/tags/")
		}
		return ref["tag"] != nil && ref["semver"] == nil
	})
}
