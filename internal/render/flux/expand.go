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
	"gitops-build/internal/render/env"
	"gitops-build/internal/render/helm"
)

// Expander expands the HelmReleases of one target.
type Expander struct {
	// WorkTree is the top of the target's repository, and Remotes gives that
	// repository's addresses.
	WorkTree string
	Remotes  func() []string
	// Substitute replaces the variables in an object that was just decrypted, as Flux does then.
	Substitute func(manifest.Draft) (manifest.Map, error)
	// Namespace is the one that Flux gives a HelmRelease that has none, or "".
	Namespace string

	// Blind lists the HelmReleases that were rendered without some of their values, for want of a key.
	Blind []manifest.ID
}

// release is one HelmRelease that is being expanded.
type release struct {
	helmv2.HelmRelease
	draft    manifest.Draft
	env      *env.Env
	expander *Expander
	objects  objects
	// blind is true if some values are unknown even in their shape, for want of a key.
	blind bool
}

// Expand replaces each HelmRelease among drafts. Sources and values are looked
// for in drafts, then in outside.
func (x *Expander) Expand(ctx context.Context, e *env.Env, drafts, outside []manifest.Draft) ([]manifest.Draft, error) {
	at := x.newObjects(e.Vault, slices.Concat(drafts, outside))
	var expanded []manifest.Draft
	for _, draft := range drafts {
		id := draft.ID()
		if id.Group != helmv2.GroupVersion.Group || id.Kind != helmv2.HelmReleaseKind {
			expanded = append(expanded, draft)
			continue
		}
		r := &release{draft: draft, env: e, expander: x, objects: at}
		objects, err := r.expand(ctx)
		if err != nil {
			return nil, fault.Errorf("%s (%s): %w", id, draft.Origin, err).At(draft.Origin, draft.Line)
		}
		if r.blind {
			x.Blind = append(x.Blind, id)
		}
		expanded = append(expanded, objects...)
	}
	return expanded, nil
}

func (r *release) expand(ctx context.Context) ([]manifest.Draft, error) {
	if err := r.objects.decode(r.draft, &r.HelmRelease); err != nil {
		return nil, err
	}
	if r.Namespace = cmp.Or(r.Namespace, r.expander.Namespace); r.Namespace == "" {
		r.inexact("it has no namespace, and no --target-namespace gives it one")
	}
	install := r.GetInstall()
	use := env.Use{File: r.draft.Origin, Line: r.draft.Line, Release: helm.Release{
		Name: shorten(r.GetReleaseName()), Namespace: r.GetReleaseNamespace(),
		IncludeCRDs: install.CRDs != helmv2.Skip && (install.CRDs != "" || !install.SkipCRDs),
		NoHooks:     install.DisableHooks, SkipTests: !r.GetTest().Enable, SkipSchema: install.DisableSchemaValidation,
	}}
	if err := r.loadChart(ctx, &use.Release); err != nil {
		return nil, err
	}
	var err error
	if use.Values, err = r.values(); err != nil {
		return nil, err
	}
	// What exists with one set of stand-ins only is marked as unchecked as a whole.
	if r.blind && r.env.Vault.IsOther() {
		return nil, nil
	}
	documents, err := r.env.Render(use)
	if err != nil {
		return nil, fmt.Errorf("chart %q: %w", use.Chart.Name(), err)
	}
	drafts, err := r.postRender(ctx, helm.Drafts(documents), use.Release)
	if err != nil {
		return nil, err
	}
	if !r.env.Raw {
		helm.NameHooks(drafts)
		helm.FillNamespace(drafts, use.Namespace)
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
	r.env.Report(finding.About(r.draft.ID()).At(r.draft.Origin, r.draft.Line))
}

// shorten fits a release name into Helm's 53 characters, as Flux does.
func shorten(name string) string {
	if len(name) <= 53 {
		return name
	}
	return fmt.Sprintf("%s-%.6x", name[:40], sha256.Sum256([]byte(name)))
}
