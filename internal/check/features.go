package check

import (
	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/fluxinstall"
)

func init() { register("features", UnitObjects, unsupportedFeatures, finding.FeatureUnsupported) }

// unsupportedFeatures reports what a Kustomization needs, and the cluster's kustomize-controller does not offer.
func unsupportedFeatures(p *Pass) error {
	unit := p.Unit
	if unit.Kind != cluster.Kustomization || unit.IsInOtherCluster() {
		return nil
	}
	flux := p.After.Flux()
	if files := unit.Build.EncryptedByComment; len(files) > 0 && !flux.Version.IsAtLeast(fluxinstall.Flux210) {
		f := aboutUnit(unit, finding.FeatureUnsupported,
			"needs Flux 2.10 to decrypt %s, in which comments say what is encrypted", files[0]).
			At(files[0], 0).In("sops").
			WithFix("encrypt it with encrypted_regex; or if the cluster has Flux 2.10, say so with --flux-version")
		f.IsUncertain = !flux.Version.IsKnown()
		p.Report(f)
	}
	// The rest is about the source, which a published Kustomization no longer reads.
	if p.After.IsPublished(unit) {
		return nil
	}
	forbidsRemoteBases := flux.Controllers[fluxinstall.KustomizeController].ForbidsRemoteBases
	if place := unit.Build.RemoteBase; place != "" && forbidsRemoteBases {
		p.Report(aboutUnit(unit, finding.FeatureUnsupported,
			"has a remote base at %s, and kustomize-controller runs with --no-remote-bases", place).In("bases").
			WithFix("give that repository its own GitRepository and Kustomization, or commit a copy of the base"))
	}
	if unit.Source.ID.Kind == "ExternalArtifact" && flux.RefusesExternalArtifacts(fluxinstall.KustomizeController) {
		p.Report(aboutUnit(unit, finding.FeatureUnsupported,
			"reads an ExternalArtifact, and kustomize-controller runs without that feature gate").In("sourceRef").
			Because("gate").WithFix("give the controller the argument --feature-gates=ExternalArtifact=true"))
	}
	return nil
}
