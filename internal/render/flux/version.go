package flux

import (
	"github.com/Masterminds/semver/v3"

	"gitops-build/internal/finding"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/manifest"
)

// statedVersion returns the version or range of Flux that the cluster installs, or "".
func (r *round) statedVersion() string {
	instance := manifest.ID{Group: "fluxcd.controlplane.io", Kind: "FluxInstance", Namespace: r.Namespace, Name: "flux"}
	if found := r.find(instance); found != nil {
		return manifest.GetString(found.Fields, "spec", "distribution", "version")
	}
	controller := manifest.ID{Group: "apps", Kind: "Deployment", Namespace: r.Namespace, Name: "helm-controller"}
	if found := r.find(controller); found != nil {
		return manifest.GetString(found.Fields, "metadata", "labels", "app.kubernetes.io/version")
	}
	return ""
}

// refusesOutsideSchemas is the first Flux whose Helm follows no $ref to another document.
var refusesOutsideSchemas = semver.MustParse("2.10.0")

// reaches reports whether a stated version is wanted or later, or is a range that the operator will follow that far.
func reaches(stated string, wanted *semver.Version) (isReached, isKnown bool) {
	if version, err := semver.NewVersion(stated); err == nil {
		return !version.LessThan(wanted), true
	}
	constraint, err := semver.NewConstraint(stated)
	if err != nil || stated == "" {
		return false, false
	}
	// A range cannot be asked for its end, so the minor releases of the next several years are tried.
	const minorReleases = 20
	candidate := *wanted
	for range minorReleases {
		isReached = isReached || constraint.Check(&candidate)
		candidate = candidate.IncMinor()
	}
	return isReached, true
}

// reportOutsideSchema reports a chart whose values schema refers to another document.
func (r *release) reportOutsideSchema(chartName, url string) {
	f := finding.New(finding.SchemaRefused,
		"the values schema of chart %q refers to %s, and Flux 2.10 and later refuse to install such a chart",
		chartName, httpclient.Redact(url)).
		WithFix("use a version of the chart without it, or set disableSchemaValidation under install and upgrade")
	isRefused, isKnown := reaches(r.round.statedVersion(), refusesOutsideSchemas)
	f.IsUncertain = !isKnown
	if isKnown && !isRefused {
		f.Severity = finding.Note
	}
	r.report(f)
}
