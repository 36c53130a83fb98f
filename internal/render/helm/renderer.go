package helm

import (
	"cmp"
	"encoding/json"
	"fmt"

	"gitops-build/internal/chart"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// Renderer renders the releases of one target. It is safe for concurrent use.
type Renderer struct {
	Charts *chart.Source
	Vault  *secret.Vault
	// KubeVersion and APIVersions serve a release that has none of its own.
	KubeVersion string
	APIVersions []string
	// Outputs lets equal releases be rendered once.
	Outputs *memo.Map[string, *Output]
	// IsSecondRender gives each release's second render, which shows what is unstable.
	IsSecondRender bool
}

// Request is a release, with how the user asked for it.
type Request struct {
	Release
	File string
	Line int
	// AskedVersion is the version or range that a local chart should have, or "".
	AskedVersion string
	// CRDsSetting is the setting that says whether to include CRDs, or "" if the user has set it.
	CRDsSetting string
}

// Rendered is a rendered release.
type Rendered struct {
	Name      string
	Chart     *chart.Chart
	Documents []Document
	Findings  manifest.Findings
	// OmittedCRDs tells the scope of kinds whose CRDs are not among the documents.
	OmittedCRDs []manifest.Draft
	Hints       []Hint
	// IsUnstable is true if a second render may differ, and IsUnrepeatable if a later run may although that does not.
	IsUnstable, IsUnrepeatable bool
}

// Render renders a release.
func (r Renderer) Render(request Request) (Rendered, error) {
	release := request.Release
	release.KubeVersion = cmp.Or(release.KubeVersion, r.KubeVersion)
	if len(release.APIVersions) == 0 {
		release.APIVersions = r.APIVersions
	}
	if path, ok := secret.StrayCiphertext(release.Values); ok {
		return Rendered{}, fault.Errorf("the value %s is SOPS ciphertext without SOPS metadata, so it cannot be decrypted", path).
			WithFix("keep it in a values file of its own that sops has encrypted")
	}
	key, err := json.Marshal(release)
	if err != nil {
		return Rendered{}, fmt.Errorf("the values cannot be used: %w", err)
	}
	output, err := r.Outputs.Do(release.Chart.Digest+release.Chart.Folder+string(key), func() (*Output, error) { return Render(release) })
	if err != nil {
		return Rendered{}, err
	}
	rendered := Rendered{
		Name: release.Name, Chart: release.Chart, Documents: output.Documents, Findings: r.findings(request, output),
		OmittedCRDs: output.OmittedCRDs, Hints: output.Hints, IsUnstable: output.SecondRender != nil, IsUnrepeatable: output.Unrepeatable,
	}
	if r.IsSecondRender && rendered.IsUnstable {
		rendered.Documents = output.SecondRender
	}
	for _, document := range rendered.Documents {
		for _, draft := range document.Drafts {
			r.Vault.RedactInErrors(draft.Fields)
		}
	}
	return rendered, nil
}

func (r Renderer) findings(request Request, output *Output) manifest.Findings {
	var findings manifest.Findings
	add := func(f manifest.Finding) { findings.Add(f.At(request.File, request.Line)) }
	c := request.Chart
	if asked := request.AskedVersion; asked != "" && c.Pin == nil && !chart.Satisfies(c.Version(), asked) {
		add(manifest.NewFinding(manifest.ChartVersionMismatch, manifest.SeverityWarning,
			"chart %q: version %s is asked for, but the local copy is %s", c.Name(), asked, c.Version()).WithFix("replace the local copy, or ask for %s", c.Version()))
	}
	if output.UsesLookup {
		add(manifest.NewFinding(manifest.LookupOffline, manifest.SeverityNote, "chart %q calls lookup, which finds nothing without a cluster", c.Name()))
	}
	if len(output.OmittedCRDs) > 0 && request.CRDsSetting != "" {
		add(manifest.NewFinding(manifest.CRDsOmitted, manifest.SeverityWarning, "chart %q has a crds folder, which is left out", c.Name()).
			WithFix("set %s to true, or to false if the CRDs are installed another way", request.CRDsSetting))
	}
	for _, pin := range c.Pins() {
		if r.Charts.Lock != nil && !r.Charts.Lock.Has(pin) {
			add(manifest.NewFinding(manifest.ChartUnlocked, manifest.SeverityWarning,
				"%s %s from %s is not in %s", pin.Name, pin.Asked, pin.Repository, chart.LockName).WithFix("run gitops-build lock"))
		}
	}
	for _, draft := range output.UnknownHooks {
		findings.Add(manifest.NewFinding(manifest.HookDropped, manifest.SeverityWarning, "%s is a %s hook, and is dropped, as Helm drops a hook with an event that it does not know",
			draft.ID(), manifest.HookOf(draft)).About(draft.ID()).At(draft.Origin, 0).WithFix("correct its helm.sh/hook annotation"))
	}
	return findings
}

// ValuesReader parses values files, and collects the findings about them.
type ValuesReader struct {
	vault    *secret.Vault
	Findings manifest.Findings
}

// ValuesReader returns a reader for the values of one release.
func (r Renderer) ValuesReader() *ValuesReader { return &ValuesReader{vault: r.Vault} }

// Parse returns the values in a file, which may be encrypted.
func (v *ValuesReader) Parse(file workspace.Content) (manifest.Map, error) {
	data, err := v.vault.Open(file.Name, file.Data, secret.AsIs)
	if err != nil {
		return nil, err
	}
	values, ignoredFrom, err := ParseValues(file.Name, data)
	if err != nil {
		return nil, err
	}
	if path, ok := secret.StrayCiphertext(values); ok {
		return nil, fault.Errorf("%s: %s is SOPS ciphertext, but the file has no SOPS metadata to decrypt it with", file.Name, path).
			At(file.Name, 0).WithFix("restore the file's sops section, or encrypt it again")
	}
	if ignoredFrom > 0 {
		v.Findings.Add(manifest.NewFinding(manifest.ValuesIgnored, manifest.SeverityWarning,
			"%s has more than one YAML document, and as in Helm 3 only the first counts", file.Name).
			At(file.Name, ignoredFrom).WithFix("merge the documents, or put each in a file of its own"))
	}
	return values, nil
}
