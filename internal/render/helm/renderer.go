package helm

import (
	"cmp"
	"context"
	"fmt"

	"gitops-build/internal/cache"
	"gitops-build/internal/chart"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/host"
	"gitops-build/internal/lock"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/render/generated"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// Renderer renders the releases of one target. It is safe for concurrent use.
type Renderer struct {
	Charts *chart.Source
	// Lock may be nil.
	Lock  *lock.File
	Vault *secret.Vault
	// KubeVersion and APIVersions serve a release that has none of its own.
	KubeVersion string
	APIVersions []string
	// HelmVersion is Helm3 unless it is set.
	HelmVersion Major
	// Raw gives what helm template prints.
	Raw bool
	// Cluster gives the answers to lookup, and more API versions. It may be nil.
	Cluster func() (Cluster, error)
	// Generated is nil if the target has no file of generated values.
	Generated *Generated
	// Outputs lets equal releases be rendered once.
	Outputs *memo.Map[OutputKey, *Output]
	// Cache keeps the CRDs of releases between runs. It may be nil.
	Cache *cache.Cache
	// IsSecondRender gives each release's second render, which shows what is unstable.
	IsSecondRender bool
}

// Request is a release, with how the user asked for it.
type Request struct {
	Release
	File string
	Line int
	// IsTarget is true if the release is the whole target.
	IsTarget bool
	// AskedVersion is the version or range that a local chart should have, or "".
	AskedVersion string
	// CRDsSetting is the setting that says whether to include CRDs, or "" if the user has set it.
	CRDsSetting string
}

// Rendered is a rendered release.
type Rendered struct {
	Name  string
	Chart *chart.Chart
	// Documents is nil if the release comes from Recall.
	Documents []Document
	Findings  finding.List
	// OmittedCRDs tells the scope of kinds whose CRDs are not among the documents.
	OmittedCRDs []manifest.Draft
	// OmittedCRDTexts holds the whole text of each, by the kind that it defines.
	OmittedCRDTexts map[manifest.ID][]byte
	Hints           []Hint
	// Generated holds the recorded values that the release uses, and those that Fill has made.
	Generated []generated.Value
	// Label names the release in the file of generated values. Inherited holds those of its values that were made for another label.
	Label     string
	Inherited []generated.Value
	// OutsideSchemas lists the other documents that its values schemas refer to.
	OutsideSchemas []string
	// MissingAPIs lists the APIs that a template has asked for, and not found.
	MissingAPIs []string
	// UsesLookup is true if a template has called lookup, and LookedUpSecret if that gave it a secret.
	UsesLookup, LookedUpSecret bool
	// IsUnstable is true if a second render may differ, and IsUnrepeatable if a later run may although that does not.
	IsUnstable, IsUnrepeatable bool
	// IsPartial is true if the caller knows that some of the values were left out.
	IsPartial bool
	// CacheKey is the key of the release in the cache, or "".
	CacheKey string

	// trial can render the release again with other values. file and line are where the user asks for it.
	trial job
	file  string
	line  int
}

// Render renders a release.
func (r Renderer) Render(ctx context.Context, request Request) (Rendered, error) {
	request = r.complete(request)
	if path, ok := secret.StrayCiphertext(request.Values); ok {
		return Rendered{}, fault.Errorf("the value %s is SOPS ciphertext without SOPS metadata, so it cannot be decrypted", path).
			WithFix("keep it in a values file of its own that sops has encrypted")
	}
	output, err := r.output(ctx, request)
	if err != nil {
		return Rendered{}, err
	}
	rendered := r.describe(request)
	rendered.Documents = output.documents
	rendered.Findings = r.findings(request, output, host.From(ctx).Now())
	rendered.OmittedCRDs = output.omittedCRDs
	rendered.OmittedCRDTexts = output.omittedCRDTexts
	rendered.OutsideSchemas = output.schemas.urls
	rendered.MissingAPIs = output.missingAPIs
	rendered.UsesLookup = output.lookups.isUsed
	rendered.LookedUpSecret = output.lookups.foundSecret
	rendered.Hints = output.hints
	rendered.Generated = output.generated
	rendered.Inherited = output.inherited
	rendered.IsUnstable = output.secondRender != nil
	rendered.IsUnrepeatable = output.isUnrepeatable
	if r.IsSecondRender && rendered.IsUnstable {
		rendered.Documents = output.secondRender
	}
	for _, document := range rendered.Documents {
		for _, draft := range document.Drafts {
			r.Vault.RedactInErrors(draft.Fields)
		}
	}
	return rendered, nil
}

// complete gives a request the settings of the target.
func (r Renderer) complete(request Request) Request {
	request.KubeVersion = cmp.Or(request.KubeVersion, r.KubeVersion)
	request.HelmVersion = r.version()
	request.Raw = r.Raw
	if len(request.APIVersions) == 0 {
		request.APIVersions = r.APIVersions
	}
	return request
}

// describe returns the part of a Rendered that takes no render.
func (r Renderer) describe(request Request) Rendered {
	rendered := Rendered{
		Name: request.Name, Chart: request.Chart, Label: request.label(), file: request.File, line: request.Line,
		trial: job{Release: request.Release, charts: r.Charts, vault: r.Vault},
	}
	if r.Cluster != nil {
		// If it does not load, neither does the release render.
		rendered.trial.cluster, _ = r.Cluster()
	}
	return rendered
}

// output renders a release once for all the passes over a target, or once for each vault if a secret went into it.
func (r Renderer) output(ctx context.Context, request Request) (*Output, error) {
	j := &job{
		Release: request.Release, label: request.label(), charts: r.Charts, vault: r.Vault, generated: r.Generated,
	}
	settings, err := j.key()
	if err != nil {
		return nil, fmt.Errorf("the values cannot be used: %w", err)
	}
	if err := j.Chart.CheckAbsentFiles(settings); err != nil {
		return nil, err
	}
	if r.Cluster != nil {
		if j.cluster, err = r.Cluster(); err != nil {
			return nil, err
		}
	}
	key := OutputKey{chart: j.Chart.Digest + j.Chart.Folder, label: j.label, settings: string(settings)}
	key.knowsReleases = r.Generated != nil && r.Generated.Releases != nil
	output, err := r.Outputs.Do(key, func() (*Output, error) { return j.render(ctx, nil) })
	if err != nil || output.vault == nil || output.vault == r.Vault {
		return output, err
	}
	key.vault = r.Vault
	return r.Outputs.Do(key, func() (*Output, error) { return j.render(ctx, output) })
}

// OutputKey is equal for releases that render alike.
type OutputKey struct {
	chart, label, settings string
	vault                  *secret.Vault
	knowsReleases          bool
}

func (r Renderer) version() Major { return cmp.Or(r.HelmVersion, Helm3) }

// label names a release, and the file that asks for it.
func (r Request) label() string {
	if r.File == "" || r.IsTarget {
		return r.Name
	}
	return r.Name + " in " + r.File
}

// ValuesReader parses values files, and collects the findings about them.
type ValuesReader struct {
	vault    *secret.Vault
	version  Major
	Findings finding.List
}

// ValuesReader returns a reader for the values of one release.
func (r Renderer) ValuesReader() *ValuesReader {
	return &ValuesReader{vault: r.Vault, version: r.version()}
}

// With returns a reader that decrypts with a part of its vault.
func (v *ValuesReader) With(part *secret.Vault) *ValuesReader {
	return &ValuesReader{vault: part, version: v.version}
}

// Defaults returns a copy of a chart's values.yaml.
func (v *ValuesReader) Defaults(c *chart.Chart) (manifest.Map, error) {
	if v.version == Helm4 {
		return helm4Defaults(c.Helm(chart.AsHelm))
	}
	return c.Defaults(), nil
}

// Parse returns the values in a file, which may be encrypted.
func (v *ValuesReader) Parse(file workspace.Content) (manifest.Map, error) {
	data, err := v.vault.Open(file.Name, file.Data, secret.AsValues)
	if err != nil {
		return nil, err
	}
	for _, document := range manifest.Split(file.Name, data) {
		if err := document.CheckNoBreakSpaces(); err != nil {
			return nil, err
		}
	}
	values, ignoredFrom, err := ParseValues(file.Name, data, v.version)
	if err != nil {
		return nil, err
	}
	if path, ok := secret.StrayCiphertext(values); ok {
		return nil, fault.Errorf("%s: %s is SOPS ciphertext, but the file has no SOPS metadata to decrypt it with", file.Name, path).
			At(file.Name, 0).WithFix("restore the file's sops section, or encrypt it again")
	}
	if ignoredFrom > 0 {
		v.Findings.Add(finding.New(finding.ValuesIgnored,
			"%s has more than one YAML document, and as in Helm 3 only the first counts", file.Name).
			At(file.Name, ignoredFrom).WithFix("merge the documents, put each in a file of its own, or pass --helm-version 4"))
	}
	return values, nil
}
