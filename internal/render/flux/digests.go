package flux

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/render/helm"
)

// Digests returns a digest of each HelmRelease's inputs, which is "" if they are not all known. It downloads
// no chart. shared stands for the inputs that all have in common.
func (x Expander) Digests(ctx context.Context, drafts, outside []manifest.Draft, shared string) map[manifest.ID]string {
	releases := x.releasesIn(drafts, x.newObjects(slices.Concat(drafts, outside)))
	digests := make([]string, len(releases))
	memo.Each(len(releases), func(i int) {
		if inputs, err := releases[i].inputs(ctx); err == nil {
			digests[i] = fmt.Sprintf("%x", sha256.Sum256(append(inputs, shared...)))
		}
	})
	byID := map[manifest.ID]string{}
	for i, r := range releases {
		// Several clusters may get a HelmRelease of one name.
		if earlier, isRepeat := byID[r.draft.ID()]; !isRepeat || earlier != "" && digests[i] != "" {
			digests[i] = earlier + digests[i]
		} else {
			digests[i] = ""
		}
		byID[r.draft.ID()] = digests[i]
	}
	return byID
}

// inputs prints the HelmRelease, the objects that it names, and what identifies its chart if that is in the work tree.
func (r *release) inputs(ctx context.Context) ([]byte, error) {
	if err := r.objects.decode(r.draft, &r.HelmRelease); err != nil {
		return nil, err
	}
	var source manifest.ID
	var named []manifest.ID
	if ref := r.Spec.ChartRef; ref != nil {
		source = sourceID(ref.Kind, cmp.Or(ref.Namespace, r.Namespace), ref.Name)
	} else if chart := r.Spec.Chart; chart != nil {
		source = sourceID(chart.Spec.SourceRef.Kind, cmp.Or(chart.Spec.SourceRef.Namespace, r.Namespace), chart.Spec.SourceRef.Name)
	}
	if chart, ok := r.objects.find(source); ok && source.Kind == sourcev1.HelmChartKind {
		ref := manifest.GetMap(chart.Fields, "spec", "sourceRef")
		named, source = append(named, source), sourceID(manifest.GetString(ref, "kind"), source.Namespace, manifest.GetString(ref, "name"))
	}
	for _, ref := range r.Spec.ValuesFrom {
		named = append(named, manifest.ID{Kind: ref.Kind, Namespace: r.Namespace, Name: ref.Name})
	}
	inputs := r.printOpened(r.draft)
	for _, id := range append(named, source) {
		draft, _ := r.objects.find(id)
		inputs = append(inputs, r.printOpened(draft)...)
	}
	if source.Kind != sourcev1.GitRepositoryKind || r.localFolder(source) == "" {
		return inputs, nil
	}
	var local helm.Release
	if err := r.loadChart(ctx, &local); err != nil {
		return nil, err
	}
	return fmt.Append(inputs, local.Chart.DigestWithSubcharts(), local.Defaults), nil
}

// printOpened prints an object as it is if no key opens it. Otherwise its plaintext counts, which may hold variables.
func (r *release) printOpened(draft manifest.Draft) []byte {
	fields, err := r.objects.open(draft)
	if err != nil {
		fields = draft.Fields
	}
	return append(manifest.Print(fields), "---\n"...)
}
