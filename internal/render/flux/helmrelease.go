package flux

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"gitops-build/internal/cluster"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/secret"
)

func init() {
	kind := manifest.ID{Group: helmv2.GroupVersion.Group, Kind: helmv2.HelmReleaseKind}
	deferredControllers[kind] = func(r *round, u *unit) deferredController {
		renderer := r.Helm
		// Flux has used Helm 4 since 2.8.
		renderer.HelmVersion = cmp.Or(renderer.HelmVersion, helm.Helm4)
		return &release{unit: u, round: r, helm: renderer, valuesFiles: renderer.ValuesReader()}
	}
}

// release is the controller of a HelmRelease.
type release struct {
	*unit
	helmv2.HelmRelease
	round       *round
	helm        helm.Renderer
	valuesFiles *helm.ValuesReader
	// hasPlaceholder is true if something that has been read so far holds a variable whose value is not known.
	hasPlaceholder bool
	chart          cluster.ReleaseChart
}

func (r *release) applied() *appliedObject { return &appliedObject{r.definition, r.parent} }

// reconcile lets a release that is only inspected stay as it is if it fails for want of an input.
func (r *release) reconcile(ctx context.Context) error {
	objects, err := r.render(ctx)
	isAbsent := errors.Is(err, errUnavailable) || errors.Is(err, secret.ErrNoDataKey)
	lacksInput := r.hasPlaceholder || r.omitsValues || isAbsent
	switch {
	case err == nil:
		r.objects = objects
		r.fallbacks = r.createdNamespace()
	case r.round.InspectsReleases && lacksInput && !errors.Is(err, helm.ErrRunaway):
		r.inexact("it is not expanded, so its objects are unchecked: %v", err)
		r.notFollowed = err.Error()
		r.lacksValues = true
		if !isAbsent && !fault.IsUnavailable(err) && !strings.Contains(err.Error(), "${") {
			r.excused = r.explain(err)
		}
	default:
		return err
	}
	return nil
}

func (r *release) describe(into *cluster.Unit) {
	into.Kind = cluster.HelmRelease
	into.Chart = r.chart
}

func (r *release) render(ctx context.Context) ([]manifest.Draft, error) {
	request, err := r.request(ctx)
	if err != nil {
		return nil, err
	}
	// What exists with one set of placeholders only is marked as unchecked as a whole.
	if r.lacksValues && r.helm.Vault.IsOther() {
		return nil, nil
	}
	rendered, err := r.helm.Render(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("chart %q: %w", request.Chart.Name(), err)
	}
	r.chart.Name = request.Chart.Name()
	r.chart.Version = request.Chart.Version()
	r.releases = append(r.releases, rendered)
	r.findings = slices.Concat(r.findings, r.valuesFiles.Findings, rendered.Findings)
	drafts, err := r.postRender(ctx, helm.Drafts(rendered.Documents), request.Release)
	if err != nil {
		return nil, err
	}
	if r.round.InspectsReleases {
		r.reportRefusals(request, rendered)
	} else {
		r.reportLosses()
	}
	if r.round.Raw {
		return drafts, nil
	}
	manifest.NameHooks(drafts)
	helm.FillNamespace(drafts, request.Namespace)
	if r.round.InspectsReleases {
		// Its findings are about hooks that Flux would apply as plain objects. Here Helm runs them.
		drafts, _, err = Flatten(drafts, rendered.OmittedCRDs)
	}
	return drafts, err
}

// request reads the HelmRelease, its chart and its values.
func (r *release) request(ctx context.Context) (helm.Request, error) {
	if err := r.round.decode(r.applied(), &r.HelmRelease); err != nil {
		// A placeholder may stand where a number or a duration belongs.
		spec := maps.Clone(manifest.GetMap(r.definition.Fields, "spec"))
		delete(spec, "values")
		r.hasPlaceholder = r.parent.hasPlaceholderIn(spec)
		return helm.Request{}, err
	}
	r.Namespace = cmp.Or(r.Namespace, r.round.TargetNamespace)
	if r.Namespace == "" {
		r.inexact("it has no namespace, and no --target-namespace gives it one")
	}
	install := r.GetInstall()
	request := helm.Request{File: r.definition.Origin, Line: r.definition.Line, Release: helm.Release{
		Name: shorten(r.GetReleaseName()), Namespace: r.GetReleaseNamespace(), ByFlux: true,
		IncludeCRDs: install.CRDs != helmv2.Skip && (install.CRDs != "" || !install.SkipCRDs),
		NoHooks:     install.DisableHooks, SkipTests: !r.GetTest().Enable, SkipSchema: install.DisableSchemaValidation,
	}}
	// A variable in the values says nothing of whether the chart exists.
	spec := manifest.GetMap(r.definition.Fields, "spec")
	r.hasPlaceholder = r.parent.hasPlaceholderIn([]any{spec["chart"], spec["chartRef"]})
	err := r.loadChart(ctx, &request.Release)
	if err != nil {
		return request, err
	}
	r.hasPlaceholder = r.applied().hasPlaceholder()
	request.Values, err = r.values()
	return request, err
}

// createdNamespace returns the Namespace of install.createNamespace, if that asks for one.
func (r *release) createdNamespace() []manifest.Draft {
	name := r.Spec.TargetNamespace
	if !r.GetInstall().CreateNamespace || name == "" {
		return nil
	}
	metadata := manifest.Map{"name": name, "labels": manifest.Map{"name": name}}
	return []manifest.Draft{{
		Fields: manifest.Map{"apiVersion": "v1", "kind": "Namespace", "metadata": metadata},
		Origin: r.definition.Origin, Line: r.definition.Line, NoPrune: true,
	}}
}

func (r *release) reportLosses() {
	var lost []string
	for _, field := range []string{"suspend", "dependsOn", "kubeConfig", "serviceAccountName"} {
		if value := manifest.Get(r.definition.Fields, "spec", field); value != nil && value != false {
			lost = append(lost, field)
		}
	}
	also := ""
	if len(lost) > 0 {
		also = "; plain objects also lose its " + strings.Join(lost, ", ")
	}
	r.report(finding.New(finding.HelmReleaseExpanded, "%s is replaced by its objects: Flux would prune it, "+
		"and helm-controller then uninstall what was just applied%s", r.id, also).
		WithFix("push without --expand-helmreleases; to take the release over, first publish it with " +
			"spec.suspend: true, and follow \"Replace a HelmRelease with its objects\" in docs/flux.md"))
	if r.GetUpgrade().DisableHooks != r.GetInstall().DisableHooks && r.Spec.Upgrade != nil {
		r.inexact("its hooks follow install.disableHooks, although upgrade.disableHooks differs")
	}
}

func (r *release) inexact(format string, args ...any) {
	r.report(finding.New(finding.HelmReleaseInexact, "%s: %s", r.id, fmt.Sprintf(format, args...)).
		WithFix("if that does not matter here, pass --allow helmrelease-inexact"))
}

func (r *release) report(f finding.Finding) {
	r.findings = append(r.findings, f.About(r.id).At(r.definition.Origin, r.definition.Line))
}

// shorten fits a release name into Helm's 53 characters, as Flux does.
func shorten(name string) string {
	if len(name) <= 53 {
		return name
	}
	return fmt.Sprintf("%s-%.6x", name[:40], sha256.Sum256([]byte(name)))
}
