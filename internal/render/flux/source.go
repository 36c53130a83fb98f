package flux

import (
	"cmp"
	"context"
	"path"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/chart"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/workspace"
)

func sourceID(kind, namespace, name string) manifest.ID {
	return manifest.ID{Group: sourcev1.GroupVersion.Group, Kind: kind, Namespace: namespace, Name: name}
}

// loadChart sets the release's Chart, and what Flux changes in it.
func (r *release) loadChart(ctx context.Context, into *helm.Release) error {
	ref := r.Spec.ChartRef
	switch {
	case (ref == nil) == (r.Spec.Chart == nil):
		return fault.Errorf("it needs exactly one of chart and chartRef").WithFix("give one of them")
	case ref == nil:
		spec := r.Spec.Chart.Spec
		r.noteVerification(spec.Verify != nil)
		return r.fromSpec(ctx, into, cmp.Or(spec.SourceRef.Namespace, r.Namespace), sourcev1.HelmChartSpec{
			Chart: spec.Chart, Version: spec.Version, ReconcileStrategy: spec.ReconcileStrategy,
			ValuesFiles: spec.ValuesFiles, IgnoreMissingValuesFiles: spec.IgnoreMissingValuesFiles,
			SourceRef: sourcev1.LocalHelmChartSourceReference{Kind: spec.SourceRef.Kind, Name: spec.SourceRef.Name},
		})
	}
	id := sourceID(ref.Kind, cmp.Or(ref.Namespace, r.Namespace), ref.Name)
	switch ref.Kind {
	case sourcev1.OCIRepositoryKind:
		return r.fromOCIRepository(ctx, into, id)
	case sourcev1.HelmChartKind:
		var object sourcev1.HelmChart
		if err := r.objects.load(id, &object); err != nil {
			return err
		}
		r.noteVerification(object.Spec.Verify != nil)
		return r.fromSpec(ctx, into, id.Namespace, object.Spec)
	}
	return errUnreachable(id)
}

func errUnreachable(id manifest.ID) error {
	return fault.Errorf("its chart comes from %s, which only a cluster can read", nameOf(id)).OfKind(errNotAtHand).
		WithFix("use a HelmRepository, OCIRepository or GitRepository, or drop --expand-helmreleases")
}

func (r *release) noteVerification(asked bool) {
	if asked {
		r.inexact("the chart's signature is not verified here")
	}
}

func (r *release) fromSpec(ctx context.Context, into *helm.Release, namespace string, spec sourcev1.HelmChartSpec) error {
	id := sourceID(spec.SourceRef.Kind, namespace, spec.SourceRef.Name)
	if id.Kind == sourcev1.GitRepositoryKind {
		return r.fromGit(ctx, into, id, spec)
	} else if id.Kind != sourcev1.HelmRepositoryKind {
		return errUnreachable(id)
	}
	var repository sourcev1.HelmRepository
	err := r.objects.load(id, &repository)
	if err != nil {
		return err
	}
	ref := chart.Ref{Repository: repository.Spec.URL, Name: spec.Chart, Version: spec.Version, PlainHTTP: repository.Spec.Insecure}
	if into.Chart, err = r.expander.Helm.Charts.Remote(ctx, r.expander.Files, ref); err != nil {
		return err
	}
	return r.replaceDefaults(into, spec, "", func(name string) ([]byte, bool, error) {
		data, ok := into.Chart.File(path.Clean(name))
		return data, ok, nil
	})
}

// replaceDefaults applies valuesFiles, and gives the chart the version that Flux
// would: build is what the source adds to it, if anything.
func (r *release) replaceDefaults(into *helm.Release, spec sourcev1.HelmChartSpec, build string, read func(string) ([]byte, bool, error)) error {
	for _, name := range spec.ValuesFiles {
		data, found, err := read(name)
		switch {
		case err != nil:
			return err
		case !found && spec.IgnoreMissingValuesFiles:
			continue
		case !found:
			return fault.Errorf("valuesFiles: the source has no %s", name).WithFix("correct the path, or set ignoreMissingValuesFiles")
		}
		values, err := r.valuesFiles.Parse(workspace.Content{Name: name, Data: data})
		if err != nil {
			return err
		}
		into.Defaults = helm.Merge(into.Defaults, values)
	}
	if len(spec.ValuesFiles) > 0 {
		build = strings.TrimPrefix(build+".1", ".")
		r.report(finding.New(finding.HelmReleaseInexact,
			"%s: with valuesFiles, Flux adds the HelmChart's generation to the chart's version; it is assumed to be 1", r.draft.ID()).As(finding.Note))
	}
	setBuild(into, build)
	return nil
}

func setBuild(into *helm.Release, build string) {
	if version, _, _ := strings.Cut(into.Chart.Version(), "+"); build != "" {
		into.Version = version + "+" + build
	}
}

func (r *release) fromOCIRepository(ctx context.Context, into *helm.Release, id manifest.ID) error {
	var repository sourcev1.OCIRepository
	err := r.objects.load(id, &repository)
	if err != nil {
		return err
	}
	spec, asked := repository.Spec, cmp.Or(repository.Spec.Reference, &sourcev1.OCIRepositoryRef{})
	if asked.SemverFilter != "" && asked.Digest == "" {
		return fault.Errorf("%s has a semverFilter, which cannot be followed here", nameOf(id)).WithFix("give a tag or a plain range")
	}
	r.noteVerification(spec.Verify != nil)
	home, name := path.Split(strings.TrimRight(spec.URL, "/"))
	ref := chart.Ref{Repository: home, Name: name, Version: cmp.Or(asked.Digest, asked.SemVer, asked.Tag, "latest"), PlainHTTP: spec.Insecure}
	ref.IsTag = asked.SemVer == ""
	if into.Chart, err = r.expander.Helm.Charts.Remote(ctx, r.expander.Files, ref); err != nil {
		return err
	}
	pin := into.Chart.Pin
	if pin.FirstLayer != "" && (spec.LayerSelector == nil || spec.LayerSelector.MediaType == "") {
		r.report(finding.New(finding.LayerUnselected,
			"%s has no layerSelector, so Flux takes the first layer, which is %s and not the chart", nameOf(id), pin.FirstLayer).
			WithFix("set layerSelector to {mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip, operation: copy}"))
	}
	if tag := strings.ReplaceAll(pin.Resolved, "_", "+"); chart.IsExact(tag) && !chart.Satisfies(into.Chart.Version(), strings.Split(tag, "+")[0]) {
		return fault.Errorf("the tag %s holds version %s of the chart, which Flux refuses", pin.Resolved, into.Chart.Version()).WithFix("publish the chart under its own version")
	}
	_, digest, _ := strings.Cut(pin.Manifest, ":")
	setBuild(into, digest[:min(12, len(digest))])
	return nil
}
