package fluxinstall

// EmptiesUnsetVariables reports whether a variable that nothing sets is known to become empty. Otherwise it may fail
// its Kustomization.
func (i Installation) EmptiesUnsetVariables() bool {
	if isStrict, isSet := i.Controllers[KustomizeController].Gates["StrictPostBuildSubstitutions"]; isSet {
		return !isStrict
	}
	return i.Version.IsBefore(Flux29)
}

// PostRendersHooks reports whether the hooks of a HelmRelease without a postRenderStrategy go through its
// post-renderers.
func (i Installation) PostRendersHooks() bool {
	leavesHooks := i.Version.IsAtLeast(Flux286) && i.Version.IsBefore(Flux29)
	return !leavesHooks && !i.Controllers[HelmController].Gates["UseHelm3Defaults"]
}

// TracksChartDigests reports whether the version of a chart from an OCIRepository gets the artifact's digest.
func (i Installation) TracksChartDigests() bool {
	return !i.Controllers[HelmController].Gates["DisableChartDigestTracking"]
}

// RefusesExternalArtifacts reports whether a controller is known to lack the feature gate for that kind of source.
func (i Installation) RefusesExternalArtifacts(controller string) bool {
	c, isKnown := i.Controllers[controller]
	return isKnown && !c.Gates["ExternalArtifact"]
}
