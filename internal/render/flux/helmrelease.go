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
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/cluster"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/secret"
)

var releaseKind = manifest.ID{Group: helmv2.GroupVersion.Group, Kind: helmv2.HelmReleaseKind}

func newRelease(round *round, u *unit) *release {
	r := &release{unit: u, round: round, helm: round.Helm}
	// Flux has used Helm 4 since 2.8.
	r.helm.HelmVersion = cmp.Or(r.helm.HelmVersion, helm.Helm4)
	r.vault = r.helm.Vault.Part()
	r.valuesFiles = r.helm.ValuesReader().With(r.vault)
	r.hasPrivateInput = isPrivate(u.definition)
	u.controller = r
	u.isRemote = u.parent.isRemote || manifest.Get(u.definition.Fields, "spec", "kubeConfig") != nil
	return r
}

// release is the controller of a HelmRelease.
type release struct {
	*unit
	helmv2.HelmRelease
	round       *round
	helm        helm.Renderer
	valuesFiles *helm.ValuesReader
	// vault decrypts its values files and patches. hasPrivateInput is true if an object may give it a decrypted value.
	vault           *secret.Vault
	hasPrivateInput bool
	// hasPlaceholder is true if something that has been read so far holds a variable whose value is not known.
	hasPlaceholder bool
	chart          cluster.ReleaseChart
	// inlineSource is the OCIRepository that the HelmRelease holds in place of a reference, or nil.
	inlineSource *sourcev1.OCIRepositorySpec
	// clusterAPIs lists the custom APIs that its chart is told of.
	clusterAPIs []string
	apiUse
}

// apiUse is what one render of a release has to do with the cluster's APIs.
type apiUse struct {
	// MissingAPIs lists those that it has asked for in vain. It may need any if it lists them, or if its chart fails.
	MissingAPIs                 []string
	ListsAPIs, hasFailedInChart bool
	// ServedAPIs lists those of its CRDs, and TemplatedAPIs those among them that its templates make.
	ServedAPIs, TemplatedAPIs []string
	// unrenderedCRDs holds the text of each CRD in its crds directories if its chart fails.
	unrenderedCRDs [][]byte
}

func (r *release) applied() *appliedObject { return &appliedObject{r.definition, r.parent} }

// reconcile lets a release that is only inspected stay as it is if it fails for want of an input.
func (r *release) reconcile(ctx context.Context) error {
	r.forget()
	err := r.render(ctx)
	isAbsent := errors.Is(err, errUnavailable) || errors.Is(err, secret.ErrNoDataKey)
	lacksInput := r.hasPlaceholder || r.omitsValues || isAbsent
	switch {
	case err == nil:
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

// forget drops all that an earlier render has left.
func (r *release) forget() {
	r.objects = nil
	r.notFollowed = ""
	r.outcome = outcome{}
	r.apiUse = apiUse{}
	r.valuesFiles.Findings = nil
}

func (r *release) describe(into *cluster.Unit) {
	into.Kind = cluster.HelmRelease
	into.Chart = r.chart
}

func (r *release) render(ctx context.Context) error {
	request, err := r.request(ctx)
	switch {
	case err != nil:
	case r.lacksValues && r.helm.Vault.IsOther():
		// What exists with one set of placeholders only is marked as unchecked as a whole.
	case r.round.InspectsReleases:
		err = r.inspect(ctx, request)
	default:
		r.objects, err = r.install(ctx, request)
	}
	return err
}

func (r *release) noteRendered(rendered helm.Rendered) {
	rendered.IsPartial = r.omitsValues || r.lacksValues
	r.chart.Name = rendered.Chart.Name()
	r.chart.Version = rendered.Chart.Version()
	r.releases = []helm.Rendered{rendered}
}

// install returns the objects that helm-controller would apply.
func (r *release) install(ctx context.Context, request helm.Request) ([]manifest.Draft, error) {
	rendered, err := r.helm.Render(ctx, request)
	if err != nil {
		r.hasFailedInChart = !errors.Is(err, helm.ErrRunaway)
		r.unrenderedCRDs = helm.CRDsIn(request.Chart)
		return nil, fmt.Errorf("chart %q: %w", request.Chart.Name(), err)
	}
	r.noteAPIs(rendered)
	r.noteRendered(rendered)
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
	if err := r.decode(); err != nil {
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
		// helm-controller no longer reads skipCRDs.
		IncludeCRDs: install.CRDs != helmv2.Skip, APIVersions: slices.Concat(r.helm.APIVersions, r.clusterAPIs),
		NoHooks: install.DisableHooks, SkipTests: !r.GetTest().Enable, SkipSchema: install.DisableSchemaValidation,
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

// decode reads the HelmRelease. Flux 2.10 gives its chart the fields of an OCIRepository, which the linked type lacks.
func (r *release) decode() error {
	fields, err := r.round.open(r.applied())
	if err != nil {
		return err
	}
	if template := manifest.GetMap(fields, "spec", "chart"); template != nil {
		fields = manifest.Clone(fields)
		template = manifest.GetMap(fields, "spec", "chart")
		if template["kind"] == sourcev1.OCIRepositoryKind {
			r.inlineSource = &sourcev1.OCIRepositorySpec{}
			names := []string{"url", "ref", "layerSelector", "insecure", "verify"}
			err = decodeFields(manifest.GetMap(template, "spec"), r.inlineSource, names)
			delete(template, "spec")
		}
		delete(template, "kind")
		delete(manifest.GetMap(template, "spec", "verify"), "matchOIDCIdentity")
	}
	r.HelmRelease = helmv2.HelmRelease{}
	return cmp.Or(err, decodeStrictly(fields, r.definition, &r.HelmRelease))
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
