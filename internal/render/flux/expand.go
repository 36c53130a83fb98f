// Package flux does what Flux's controllers do to objects: it expands
// HelmReleases, and substitutes variables.
package flux

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/secret"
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
	// LocalSources holds the directory of each source that the user has named, by KIND/NAMESPACE/NAME.
	LocalSources map[string]string
	// Cluster is not nil if the objects are those of a whole cluster. A release is then expanded
	// only to be looked at, and one whose inputs are not all available does not fail the run.
	Cluster *Cluster
	// Skip holds the HelmReleases that stay as they are.
	Skip map[manifest.ID]bool
}

// Expansion is a target's objects, with each HelmRelease replaced by its own.
type Expansion struct {
	Drafts   []manifest.Draft
	Findings finding.List
	Releases []helm.Rendered
	// WithoutValues lists the HelmReleases that were rendered without some of their values, for want of a key.
	WithoutValues []manifest.ID
	// Replaced holds the HelmReleases that are no longer among the Drafts.
	Replaced []manifest.Draft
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
	// isIncomplete is true if some values are made in the cluster, or hold a placeholder.
	isIncomplete bool
}

// Expand replaces each HelmRelease among drafts. Sources and values are looked
// for in drafts, then in outside.
func (x Expander) Expand(ctx context.Context, drafts, outside []manifest.Draft) (Expansion, error) {
	// Flux has used Helm 4 since 2.8.
	x.Helm.HelmVersion = cmp.Or(x.Helm.HelmVersion, helm.Helm4)
	releases := slices.DeleteFunc(x.releasesIn(drafts, x.newObjects(slices.Concat(drafts, outside))), func(r *release) bool { return x.Skip[r.draft.ID()] })
	errs := make([]error, len(releases))
	memo.Each(len(releases), func(i int) { releases[i].result.Drafts, errs[i] = releases[i].expand(ctx) })
	var result Expansion
	for _, draft := range drafts {
		if id := draft.ID(); !isHelmRelease(id) || x.Skip[id] {
			result.Drafts = append(result.Drafts, draft)
			continue
		}
		if err := result.add(releases[0], errs[0]); err != nil {
			return result, fault.Errorf("%s (%s): %w", draft.ID(), draft.Origin, err).At(draft.Origin, draft.Line)
		}
		releases, errs = releases[1:], errs[1:]
	}
	return result, nil
}

func isHelmRelease(id manifest.ID) bool {
	return id.Group == helmv2.GroupVersion.Group && id.Kind == helmv2.HelmReleaseKind
}

func (x Expander) releasesIn(drafts []manifest.Draft, at objects) []*release {
	var releases []*release
	for _, draft := range drafts {
		if isHelmRelease(draft.ID()) {
			releases = append(releases, &release{draft: draft, expander: x, objects: at, valuesFiles: x.Helm.ValuesReader(), result: &Expansion{}})
		}
	}
	return releases
}

// add takes in the objects of a release. In a cluster, a release stays as it is if it has failed for want of an input.
func (e *Expansion) add(r *release, err error) error {
	lacksInput := r.isIncomplete || errors.Is(err, errNotAtHand) || errors.Is(err, secret.ErrNoDataKey)
	switch {
	case err != nil && r.expander.Cluster != nil && lacksInput && !errors.Is(err, helm.ErrRunaway):
		r.inexact("it is not expanded, so its objects are unchecked: %v", err)
		e.Drafts, r.lacksValues = append(e.Drafts, r.draft), true
	case err != nil:
		return err
	default:
		for _, draft := range append(r.namespace(r.result.Drafts), r.result.Drafts...) {
			draft.Owner = r.draft.Owner
			e.Drafts = append(e.Drafts, draft)
		}
		e.Replaced, e.Releases = append(e.Replaced, r.draft), append(e.Releases, r.result.Releases...)
	}
	if e.Findings = append(e.Findings, r.result.Findings...); r.lacksValues {
		e.WithoutValues = append(e.WithoutValues, r.draft.ID())
	}
	return nil
}

func (r *release) expand(ctx context.Context) ([]manifest.Draft, error) {
	if err := r.objects.decode(r.draft, &r.HelmRelease); err != nil {
		return nil, err
	}
	if r.Namespace = cmp.Or(r.Namespace, r.expander.Namespace); r.Namespace == "" {
		r.inexact("it has no namespace, and no --target-namespace gives it one")
	}
	r.isIncomplete = r.objects.hasPlaceholder(r.draft)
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
	// What exists with one set of placeholders only is marked as unchecked as a whole.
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
	if r.expander.Cluster == nil {
		r.reportLosses()
		return drafts, nil
	}
	if !r.expander.Raw {
		// Its findings are about hooks that Flux would apply as plain objects. Here Helm runs them.
		drafts, _, err = Flatten(drafts, rendered.OmittedCRDs)
	}
	return drafts, err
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
	r.report(finding.New(finding.HelmReleaseExpanded,
		"%s is replaced by its objects: Flux would prune it, and helm-controller then uninstall what was just applied%s", r.draft.ID(), also).
		WithFix("push without --expand-helmreleases; to take the release over, first publish it with spec.suspend: true, " +
			"and follow \"Replace a HelmRelease with its objects\" in docs/flux.md"))
	if r.GetUpgrade().DisableHooks != r.GetInstall().DisableHooks && r.Spec.Upgrade != nil {
		r.inexact("its hooks follow install.disableHooks, although upgrade.disableHooks differs")
	}
}

func (r *release) inexact(format string, args ...any) {
	r.report(finding.New(finding.HelmReleaseInexact, "%s: %s", r.draft.ID(), fmt.Sprintf(format, args...)).
		WithFix("if that does not matter here, pass --allow helmrelease-inexact"))
}

func (r *release) report(found finding.Finding) {
	r.result.Findings = append(r.result.Findings, found.About(r.draft.ID()).At(r.draft.Origin, r.draft.Line))
}

// shorten fits a release name into Helm's 53 characters, as Flux does.
func shorten(name string) string {
	if len(name) <= 53 {
		return name
	}
	return fmt.Sprintf("%s-%.6x", name[:40], sha256.Sum256([]byte(name)))
}
