package helm

import (
	"maps"
	"slices"
	"strings"
	"time"

	"gitops-build/internal/chart"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/lock"
	"gitops-build/internal/manifest"
)

// expiryNotice is how long before its end a recorded certificate gives a warning.
const expiryNotice = 30 * 24 * time.Hour

// findings returns what the user should know about a release.
func (r Renderer) findings(request Request, output *Output, now time.Time) finding.List {
	findings := slices.Concat(r.chartFindings(request), output.templateFindings(request.Chart.Name(), now))
	if len(output.omittedCRDs) > 0 && request.CRDsSetting != "" {
		findings.Add(finding.New(finding.CRDsOmitted, "chart %q has a crds directory, which is left out",
			request.Chart.Name()).
			WithFix("set %s to true, or to false if the CRDs are installed another way", request.CRDsSetting))
	}
	for i, f := range findings {
		findings[i] = f.At(request.File, request.Line)
	}
	for _, draft := range output.unknownHooks {
		findings.Add(finding.New(finding.HookDropped,
			"%s is a %s hook, and is dropped, as Helm drops a hook with an event that it does not know",
			draft.ID(), manifest.HookOf(draft)).About(draft.ID()).At(draft.Origin, 0).WithFix("correct its helm.sh/hook annotation"))
	}
	for _, draft := range output.shadowedHooks {
		findings.Add(finding.New(finding.HookDropped,
			"%s is a %s hook, and is dropped, since the chart has a plain object of the same name",
			draft.ID(), manifest.HookOf(draft)).As(finding.Note).About(draft.ID()).At(draft.Origin, 0))
	}
	return findings
}

// chartFindings returns the findings about where a chart comes from and what it holds.
func (r Renderer) chartFindings(request Request) finding.List {
	c := request.Chart
	findings := c.Findings(request.subcharts())
	for i := range findings {
		// The user cannot change a chart that is downloaded.
		if c.Pin != nil {
			findings[i].Severity = finding.Note
		}
	}
	if asked := request.AskedVersion; asked != "" && c.Pin == nil && !chart.Satisfies(c.Version(), asked) {
		findings.Add(finding.New(finding.ChartVersionMismatch,
			"chart %q: version %s is asked for, but the local copy is %s", c.Name(), asked, c.Version()).WithFix("replace the local copy, or ask for %s", c.Version()))
	}
	for _, pin := range c.Pins() {
		if r.Lock != nil && !r.Lock.HasChart(pin) {
			findings.Add(finding.New(finding.ChartUnlocked,
				"%s %s from %s is not in %s", pin.Name, pin.Asked, pin.Repository, lock.Name).
				WithFix("run gitops-build lock"))
		}
	}
	return findings
}

// templateFindings returns the findings about what happened during the render.
func (o *Output) templateFindings(chartName string, now time.Time) finding.List {
	var findings finding.List
	for _, warning := range o.warnings {
		findings.Add(finding.New(finding.HelmWarning, "Helm warns about chart %q: %s", chartName, warning).
			WithFix("give the value the type that the chart expects"))
	}
	for _, url := range slices.Sorted(maps.Keys(o.schemas.unread)) {
		findings.Add(finding.New(finding.SchemaUnresolved,
			"some values of chart %q are not checked, since its schema refers to %s: %v",
			chartName, httpclient.Redact(url), o.schemas.unread[url]).WithFix("%s", fault.Fix(o.schemas.unread[url])))
	}
	if missing := o.lookups.missing; len(missing) > 0 {
		findings.Add(finding.New(finding.LookupOffline, "chart %q calls lookup, which does not find %s",
			chartName, listOnce(missing)).
			WithFix("if the cluster has it, export it and name the file with --with-objects"))
	}
	if len(o.missingAPIs) > 0 {
		findings.Add(finding.New(finding.APIMissing, "chart %q checks for %s, which the cluster is assumed to lack",
			chartName, listOnce(o.missingAPIs)).
			WithFix("if the cluster has one of them, give it with --api-versions, or its CRD with --with-objects"))
	}
	for _, value := range o.generated {
		if value.ExpiresBefore(now.Add(expiryNotice)) {
			object := value.Home().Object
			kind, name, _ := strings.Cut(object, "/")
			findings.Add(finding.New(finding.CertificateExpiring, "the certificate from %s expires at %s",
				value, value.Expires).
				About(manifest.ID{Kind: kind, Name: name}).WithFix("run gitops-build generate --rotate %s", object))
		}
	}
	return findings
}

func listOnce(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}
