// Package flux does what Flux's controllers do to objects: it expands
// HelmReleases, and substitutes variables.
package flux

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/workspace"
)

// Expander expands the HelmReleases of one target.
type Expander struct {
	Files *workspace.Reader
	Helm  helm.Renderer
	// WorkTree is the top of the target's repository, and Remotes gives that
	// repository's addresses.
	WorkTree string
	Remotes  func() []string
	// Variables are replaced in an object that was just decrypted, as Flux does then.
	Variables Variables
	// Namespace is the one that Flux gives a HelmRelease that has none, or "".
	Namespace string
	// Raw leaves each release's objects as Helm prints them.
	Raw bool
}

// Expansion is a target's objects, with each HelmRelease replaced by its own.
type Expansion struct {
	Drafts   []manifest.Draft
	Findings manifest.Findings
	Releases []helm.Rendered
	// WithoutValues lists the HelmReleases that were rendered without some of their values, for want of a key.
	WithoutValues []manifest.ID
}

// release is one HelmRelease that is being expanded.
type release struct {
	helmv2.HelmRelease
	draft       manifest.Draft
	expander    Expander
	objects     objects
	valuesFiles *helm.ValuesReader
	result      *Expansion
	// lacksValues is true if some values are unknown even in their shape, for want of a key.
	lacksValues bool
}

// Expand replaces each HelmRelease among drafts. Sources and values are looked
// for in drafts, then in outside.
func (x Expander) Expand(ctx context.Context, drafts, outside []manifest.Draft) (Expansion, error) {
	// Flux has used Helm 4 since 2.8.
	x.Helm.HelmVersion = cmp.Or(x.Helm.HelmVersion, helm.Helm4)
	at := x.newObjects(slices.Concat(drafts, outside))
	var result Expansion
	for _, draft := range drafts {
		id := draft.ID()
		if id.Group != helmv2.GroupVersion.Group || id.Kind != helmv2.HelmReleaseKind {
			result.Drafts = append(result.Drafts, draft)
			continue
		}
		r := &release{draft: draft, expander: x, objects: at, valuesFiles: x.Helm.ValuesReader(), result: &result}
		objects, err := r.expand(ctx)
		if err != nil {
			return result, fault.Errorf("%s (%s): %w", id, draft.Origin, err).At(draft.Origin, draft.Line)
		}
		if r.lacksValues {
			result.WithoutValues = append(result.WithoutValues, id)
		}
		result.Drafts = append(result.Drafts, objects...)
	}
	return result, nil
}

func (r *release) expand(ctx context.Context) ([]manifest.Draft, error) {
	if err := r.objects.decode(r.draft, &r.HelmRelease); err != nil {
		return nil, err
	}
	if r.Namespace = cmp.Or(r.Namespace, r.expander.Namespace); r.Namespace == "" {
		r.inexact("it has no namespace, and no --target-namespace gives it one")
	}
	install := r.GetInstall()
	request := helm.Request{File: r.draft.Origin, Line: r.draft.Line, Release: helm.Release{
		Name: shorten(r.GetReleaseName()), Namespace: r.GetReleaseNamespace(), ByFlux: true,
		IncludeCRDs: install.CRDs != helmv2.Skip && (install.CRDs != "" || !install.SkipCRDs),
		NoHooks:     install.DisableHooks, SkipTests: !r.GetTest().Enable, SkipSchema: install.DisableSchemaValidation,
	}}
	if err := r.loadChart(ctx, &request.Release); err != nil {
		return nil, err
	}
	var err error
	if request.Values, err = r.values(); err != nil {
		return nil, err
	}
	// What exists with one set of stand-ins only is marked as unchecked as a whole.
	if r.lacksValues && r.expander.Helm.Vault.IsOther() {
		return nil, nil
	}
	rendered, err := r.expander.Helm.Render(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("chart %q: %w", request.Chart.Name(), err)
	}
	r.result.Releases = append(r.result.Releases, rendered)
	r.result.Findings = slices.Concat(r.result.Findings, r.valuesFiles.Findings, rendered.Findings)
	drafts, err := r.postRender(ctx, helm.Drafts(rendered.Documents), request.Release)
	if err != nil {
		return nil, err
	}
	if !r.expander.Raw {
		manifest.NameHooks(drafts)
		helm.FillNamespace(drafts, request.Namespace)
	}
	r.reportLosses()
	return append(r.namespace(drafts), drafts...), nil
}

// namespace returns the Namespace of install.createNamespace, unless there is one.
func (r *release) namespace(own []manifest.Draft) []manifest.Draft {
	id := manifest.ID{Kind: "Namespace", Name: r.Spec.TargetNamespace}
	if _, exists := r.objects.byID[id]; !r.GetInstall().CreateNamespace || id.Name == "" || exists ||
		slices.ContainsFunc(own, func(d manifest.Draft) bool { return d.ID() == id }) {
		return nil
	}
	draft := manifest.Draft{Origin: r.draft.Origin, Line: r.draft.Line, NoPrune: true, Fields: manifest.Map{
		"apiVersion": "v1", "kind": "Namespace", "metadata": manifest.Map{"name": id.Name, "labels": manifest.Map{"name": id.Name}},
	}}
	r.objects.byID[id] = draft
	return []manifest.Draft{draft}
}

func (r *release) reportLosses() {
	var lost []string
	for _, field := range []string{"suspend", "dependsOn", "kubeConfig", "serviceAccountName"} {
		if value := manifest.Get(r.draft.Fields, "spec", field); value != nil && value != false {
			lost = append(lost, field)
		}
	}
	also := ""
	if len(lost) > 0 {
		also = "; plain objects also lose its " + strings.Join(lost, ", ")
	}
	r.report(manifest.NewFinding(manifest.HelmReleaseExpanded, manifest.SeverityError,
		"%s is replaced by its objects: Flux would prune it, and helm-controller then uninstall what was just applied%s", r.draft.ID(), also).
		WithFix("push without --expand-helmreleases; or, to migrate, suspend the HelmRelease in the cluster so that its removal uninstalls nothing, " +
			"then push with --allow helmrelease-expanded"))
	if r.GetUpgrade().DisableHooks != r.GetInstall().DisableHooks && r.Spec.Upgrade != nil {
		r.inexact("its hooks follow install.disableHooks, although upgrade.disableHooks differs")
	}
}

func (r *release) inexact(format string, args ...any) {
	r.report(manifest.NewFinding(manifest.HelmReleaseInexact, manifest.SeverityWarning, "%s: %s", r.draft.ID(), fmt.Sprintf(format, args...)).
		WithFix("if that does not matter here, pass --allow helmrelease-inexact"))
}

func (r *release) report(finding manifest.Finding) {
	r.result.Findings = append(r.result.Findings, finding.About(r.draft.ID()).At(r.draft.Origin, r.draft.Line))
}

// shorten fits a release name into Helm's 53 characters, as Flux does.
func shorten(name string) string {
	if len(name) <= 53 {
		return name
	}
	return fmt.Sprintf("%s-%.6x", name[:40], sha256.Sum256([]byte(name)))
}
