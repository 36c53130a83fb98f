package env

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"gitops-build/internal/chart"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// Use is a release, with where the user asked for it.
type Use struct {
	helm.Release
	File string
	Line int
	// CRDsSetting is the setting that says whether to include CRDs, or "" if
	// the user has said so.
	CRDsSetting string
}

// Render returns a release's documents. Equal releases are rendered once.
func (e *Env) Render(use Use) ([]helm.Document, error) {
	release := use.Release
	release.KubeVersion = cmp.Or(release.KubeVersion, e.KubeVersion)
	if len(release.APIVersions) == 0 {
		release.APIVersions = e.APIVersions
	}
	if path, ok := secret.StrayCiphertext(release.Values); ok {
		return nil, fault.Errorf("the value %s is SOPS ciphertext without SOPS metadata, so it cannot be decrypted", path).
			WithFix("keep it in a values file of its own that sops has encrypted")
	}
	key, err := json.Marshal(release)
	if err != nil {
		return nil, fmt.Errorf("the values cannot be used: %w", err)
	}
	output, err := e.outputs.Do(release.Chart.Digest+release.Chart.Folder+string(key), func() (*helm.Output, error) {
		return helm.Render(release)
	})
	if err != nil {
		return nil, err
	}
	if !e.quiet {
		e.takeNote(use, output)
	}
	if e.again && output.Again != nil {
		return output.Again, nil
	}
	return output.Documents, nil
}

func (e *Env) takeNote(use Use, output *helm.Output) {
	name := use.Chart.Name()
	report := func(f manifest.Finding) { e.Report(f.At(use.File, use.Line)) }
	if output.UsesLookup {
		report(manifest.NewFinding(manifest.LookupOffline, manifest.SeverityNote,
			"chart %q calls lookup, which finds nothing without a cluster", name))
	}
	if len(output.OmittedCRDs) > 0 && use.CRDsSetting != "" {
		report(manifest.NewFinding(manifest.CRDsOmitted, manifest.SeverityWarning,
			"chart %q has a crds folder, which is left out", name).WithFix("set %s to true, or to false if the CRDs are installed another way", use.CRDsSetting))
	}
	for _, pin := range use.Chart.Pins() {
		if e.Charts.Lock != nil && !e.Charts.Lock.Has(pin) {
			report(manifest.NewFinding(manifest.ChartUnlocked, manifest.SeverityWarning,
				"%s %s from %s is not in %s", pin.Name, pin.Asked, pin.Repository, chart.LockName).WithFix("run gitops-build lock"))
		}
	}
	for _, draft := range output.UnknownHooks {
		e.Report(manifest.NewFinding(manifest.HookDropped, manifest.SeverityWarning, "%s is a %s hook, and is dropped, as Helm drops a hook with an event that it does not know",
			draft.ID(), helm.HookOf(draft)).About(draft.ID()).At(draft.Origin, 0).WithFix("correct its helm.sh/hook annotation"))
	}
	if output.Unrepeatable {
		e.Files.Unrepeatable()
	}
	for _, document := range output.Documents {
		for _, draft := range document.Drafts {
			e.Vault.RedactInErrors(draft.Fields)
		}
	}
	e.update(func() {
		if !slices.ContainsFunc(e.charts, func(c *chart.Chart) bool {
			return c.Digest == use.Chart.Digest && slices.Equal(c.Pins(), use.Chart.Pins())
		}) {
			e.charts = append(e.charts, use.Chart)
		}
		e.prefixes = append(e.prefixes, use.Name+"-"+name, use.Name, name)
		e.hints = append(e.hints, output.Hints...)
		e.omitted = append(e.omitted, output.OmittedCRDs...)
		if output.Again != nil {
			e.mayVary, e.varying = true, append(e.varying, output)
		}
	})
}

// CheckVersion warns if a local chart is not the version that was asked for.
func (e *Env) CheckVersion(use Use, asked string) {
	if asked != "" && use.Chart.Pin == nil && !chart.Satisfies(use.Chart.Version(), asked) {
		e.Report(manifest.NewFinding(manifest.ChartVersionMismatch, manifest.SeverityWarning,
			"chart %q: version %s is asked for, but the local copy is %s", use.Chart.Name(), asked, use.Chart.Version()).
			At(use.File, use.Line).WithFix("replace the local copy, or ask for %s", use.Chart.Version()))
	}
}

// Read returns a file that the user named by URL, or by a path from dir, and
// the name that messages give it.
func (e *Env) Read(ctx context.Context, r *workspace.Reader, dir, reference string) (data []byte, name string, err error) {
	content, err := r.Read(ctx, dir, reference)
	return content.Data, content.Name, err
}

// Join returns the path that reference means from dir.
func Join(dir, reference string) string {
	if filepath.IsAbs(reference) || reference == workspace.Stdin && dir == "" {
		return filepath.Clean(reference)
	}
	return filepath.Join(dir, reference)
}

// ValuesFile is Read and Values in one.
func (e *Env) ValuesFile(ctx context.Context, r *workspace.Reader, dir, reference string) (manifest.Map, error) {
	data, name, err := e.Read(ctx, r, dir, reference)
	if err != nil {
		return nil, err
	}
	return e.Values(name, data)
}

// Values parses the content of a values file, decrypting it if need be.
func (e *Env) Values(name string, data []byte) (manifest.Map, error) {
	data, err := e.Vault.Open(name, data, secret.AsIs)
	if err != nil {
		return nil, err
	}
	values, ignoredFrom, err := helm.ParseValues(name, data)
	if err != nil {
		return nil, err
	}
	if path, ok := secret.StrayCiphertext(values); ok {
		return nil, fault.Errorf("%s: %s is SOPS ciphertext, but the file has no SOPS metadata to decrypt it with", name, path).
			At(name, 0).WithFix("restore the file's sops section, or encrypt it again")
	}
	if ignoredFrom > 0 {
		e.Report(manifest.NewFinding(manifest.ValuesIgnored, manifest.SeverityWarning,
			"%s has more than one YAML document, and as in Helm 3 only the first counts", name).
			At(name, ignoredFrom).WithFix("merge the documents, or put each in a file of its own"))
	}
	return values, nil
}
