package flux

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/workspace"
)

// chartSource returns the source that the HelmRelease names.
func (r *release) chartSource() manifest.ID {
	if ref := r.Spec.ChartRef; ref != nil {
		return sourceID(ref.Kind, cmp.Or(ref.Namespace, r.Namespace), ref.Name)
	}
	if r.Spec.Chart == nil {
		return manifest.ID{}
	}
	ref := r.Spec.Chart.Spec.SourceRef
	return sourceID(ref.Kind, cmp.Or(ref.Namespace, r.Namespace), ref.Name)
}

// loadChart sets the release's Chart, and what Flux changes in it.
func (r *release) loadChart(ctx context.Context, into *helm.Release) error {
	if (r.Spec.ChartRef == nil) == (r.Spec.Chart == nil) {
		return fault.Errorf("it needs exactly one of chart and chartRef").WithFix("give one of them")
	}
	if r.inlineSource != nil {
		return chartRequest{release: r, source: r.id, into: into}.loadFromRegistry(ctx, *r.inlineSource)
	}
	id := r.chartSource()
	if r.Spec.ChartRef != nil {
		return sourceOf(id).chartItself(ctx, chartRequest{release: r, source: id, into: into})
	}
	spec := r.Spec.Chart.Spec
	r.noteVerification(spec.Verify != nil)
	return sourceOf(id).chartWithin(ctx, chartRequest{release: r, source: id, into: into}, sourcev1.HelmChartSpec{
		Chart: spec.Chart, Version: spec.Version, ReconcileStrategy: spec.ReconcileStrategy,
		ValuesFiles: spec.ValuesFiles, IgnoreMissingValuesFiles: spec.IgnoreMissingValuesFiles,
	})
}

func (r *release) noteVerification(asked bool) {
	if asked {
		r.inexact("the chart's signature is not verified here")
	}
}

// valuesFileReader returns a file of a chart's source. found is false if the source does not have it.
type valuesFileReader func(name string) (data []byte, found bool, err error)

// replaceDefaults applies valuesFiles, and gives the chart the version that Flux would.
// build is what the source adds to that, if anything.
func (c chartRequest) replaceDefaults(spec sourcev1.HelmChartSpec, build string, read valuesFileReader) error {
	for _, name := range spec.ValuesFiles {
		data, found, err := read(name)
		switch {
		case err != nil:
			return err
		case !found && spec.IgnoreMissingValuesFiles:
			continue
		case !found:
			return fault.Errorf("valuesFiles: the source has no %s", name).
				WithFix("correct the path, or set ignoreMissingValuesFiles")
		}
		values, err := c.valuesFiles.Parse(workspace.Content{Name: name, Data: data})
		if err != nil {
			return err
		}
		c.into.Defaults = manifest.Merge(c.into.Defaults, values)
	}
	_, hasValues := c.into.Chart.File("values.yaml")
	if len(spec.ValuesFiles) > 0 && !hasValues && c.round.InspectsReleases {
		c.report(finding.New(finding.ReleaseRefused, "%s cannot be installed, since source-controller writes "+
			"valuesFiles over the chart's values.yaml, and the chart has none", c.id).In("valuesFiles").
			WithFix("add a values.yaml to the chart, which may be empty"))
	}
	if len(spec.ValuesFiles) > 0 {
		build = strings.TrimPrefix(build+".1", ".")
		c.report(finding.New(finding.HelmReleaseInexact, "%s: with valuesFiles, Flux adds the HelmChart's generation "+
			"to the chart's version; it is assumed to be 1", c.id).As(finding.Note))
	}
	c.setBuild(build)
	return nil
}

func (c chartRequest) setBuild(build string) {
	if build != "" {
		version, _, _ := strings.Cut(c.into.Chart.Version(), "+")
		c.into.Version = version + "+" + build
	}
}

// inputs prints the HelmRelease, the objects that it names, and what identifies its chart if that is in the work tree.
func (r *release) inputs(local helm.Release) []byte {
	inputs := r.printOpened(r.applied())
	source, helmChart := r.chartOrigin()
	inputs = append(inputs, r.printOpened(helmChart)...)
	for _, ref := range r.Spec.ValuesFrom {
		values := r.round.find(manifest.ID{Kind: ref.Kind, Namespace: r.Namespace, Name: ref.Name})
		inputs = append(inputs, r.printOpened(withData(values, r.round.find))...)
	}
	inputs = append(inputs, r.printOpened(r.round.find(source))...)
	if source.Kind == sourcev1.GitRepositoryKind {
		inputs = append(inputs, r.round.requestOf(source, 0)...)
	}
	if local.Chart == nil {
		return inputs
	}
	return fmt.Append(inputs, local.Chart.DigestWithSubcharts(), local.Defaults)
}

// chartOrigin returns the source that has the chart, and the HelmChart that leads there, if there is one.
func (r *release) chartOrigin() (source manifest.ID, helmChart *appliedObject) {
	source = r.chartSource()
	if helmChart = r.round.find(source); helmChart == nil || source.Kind != sourcev1.HelmChartKind {
		return source, nil
	}
	ref := manifest.GetMap(helmChart.Fields, "spec", "sourceRef")
	return sourceID(manifest.GetString(ref, "kind"), source.Namespace, manifest.GetString(ref, "name")), helmChart
}

// localChart decodes the HelmRelease, and loads its chart if that is in the work tree.
func (r *release) localChart(ctx context.Context) (local helm.Release, err error) {
	if err := r.decode(); err != nil {
		return local, err
	}
	source, _ := r.chartOrigin()
	if source.Kind != sourcev1.GitRepositoryKind {
		return local, nil
	}
	if files, err := r.round.localFiles(source); err != nil || files.dir == "" {
		return local, err
	}
	err = r.loadChart(ctx, &local)
	return local, err
}

// printOpened prints an object as it is if no key opens it. Otherwise its plaintext counts, which may hold variables.
func (r *release) printOpened(object *appliedObject) []byte {
	const separator = "---\n"
	if object == nil {
		return []byte(separator)
	}
	fields, err := r.round.open(object)
	if err != nil {
		fields = object.Fields
	}
	return append(manifest.Print(fields), separator...)
}
