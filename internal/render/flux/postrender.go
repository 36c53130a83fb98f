package flux

import (
	"context"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizeapi "github.com/fluxcd/pkg/apis/kustomize"

	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/render/ksops"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/render/kustomize"
)

// postRender does what helm-controller and Helm do between the templates and the cluster.
func (r *release) postRender(ctx context.Context, drafts []manifest.Draft, rel helm.Release) ([]manifest.Draft, error) {
	var crds, plain, hooks []manifest.Draft
	for _, draft := range drafts {
		switch {
		case draft.NoPrune && draft.ID().IsCRD():
			crds = append(crds, draft)
		case draft.NoPrune:
			r.inexact("%s is in the chart's crds directory and is not a CRD, so Flux drops it", draft.ID())
		case len(manifest.HookOf(draft)) > 0:
			hooks = append(hooks, draft)
		default:
			plain = append(plain, draft)
		}
	}
	var streams [][]manifest.Draft
	switch strategy := r.Spec.PostRenderStrategy; strategy {
	case "", helmv2.PostRenderStrategyCombined:
		streams, hooks = [][]manifest.Draft{slices.Concat(plain, hooks)}, nil
	case helmv2.PostRenderStrategySeparate:
		streams, hooks = [][]manifest.Draft{plain, hooks}, nil
	case helmv2.PostRenderStrategyNoHooks:
		streams = [][]manifest.Draft{plain}
	default:
		return nil, fault.Errorf("postRenderStrategy cannot be %q", strategy).WithFix("use combined, separate or nohooks")
	}
	for i, renderer := range r.Spec.PostRenderers {
		if renderer.Kustomize == nil {
			continue
		}
		if err := r.patch(ctx, fmt.Sprintf("postRenderers[%d]", i), changesOf(renderer.Kustomize.Patches, renderer.Kustomize.Images), streams); err != nil {
			return nil, err
		}
	}
	patched := slices.Concat(streams...)
	for _, draft := range patched {
		r.addCommonMetadata(draft)
		if len(manifest.HookOf(draft)) == 0 {
			manifest.Put(draft.Fields, "Helm", "metadata", "labels", "app.kubernetes.io/managed-by")
			draft.Annotate("meta.helm.sh/release-name", rel.Name)
			draft.Annotate("meta.helm.sh/release-namespace", rel.Namespace)
		}
	}
	for _, draft := range slices.Concat(crds, patched) {
		manifest.Put(draft.Fields, r.Name, "metadata", "labels", NameLabel)
		manifest.Put(draft.Fields, r.Namespace, "metadata", "labels", NamespaceLabel)
	}
	return slices.Concat(crds, patched, hooks), nil
}

// The labels by which an object names its HelmRelease.
const (
	NameLabel      = "helm.toolkit.fluxcd.io/name"
	NamespaceLabel = "helm.toolkit.fluxcd.io/namespace"
)

// OwnerOf returns the HelmRelease that an object's labels name.
func OwnerOf(fields manifest.Map) manifest.ID {
	labels := manifest.GetMap(fields, "metadata", "labels")
	return manifest.ID{
		Group: helmv2.GroupVersion.Group, Kind: helmv2.HelmReleaseKind,
		Namespace: manifest.GetString(labels, NamespaceLabel), Name: manifest.GetString(labels, NameLabel),
	}
}

func (r *release) addCommonMetadata(draft manifest.Draft) {
	if common := r.Spec.CommonMetadata; common != nil {
		addMetadata(draft, common.Labels, common.Annotations)
	}
}

// patch changes each stream in place. The result is kustomize's, right or wrong, since that is what Flux applies.
func (r *release) patch(ctx context.Context, name string, changes config.Patches, streams [][]manifest.Draft) error {
	component, err := kustomization.PostRenderer(ctx, r.expander.Files, name, changes)
	if err != nil {
		return err
	}
	options := kustomize.Options{AsKustomize: true, Secrets: ksops.New(r.expander.Helm.Vault, component)}
	var unmatched []*kustomization.Patch
	for i, stream := range streams {
		result, err := kustomize.PostRender(ctx, component, stream, options)
		if err != nil {
			return err
		}
		streams[i] = result.Drafts
		for _, finding := range result.Findings {
			finding.Message = fmt.Sprintf("%s: %s", r.draft.ID(), finding.Message)
			r.result.Findings = append(r.result.Findings, finding.At(r.draft.Origin, r.draft.Line).Because(r.draft.ID().String()+finding.Cause))
		}
		if i == 0 {
			unmatched = result.Unmatched
		}
		unmatched = slices.DeleteFunc(unmatched, func(patch *kustomization.Patch) bool { return !slices.Contains(result.Unmatched, patch) })
	}
	for _, patch := range unmatched {
		finding := patch.Unmatched()
		if patch.Target == nil {
			return fault.Errorf("%s, and Flux fails on such a patch if it has no target", finding.Message).WithFix("%s", finding.Fix)
		}
		finding.Message = fmt.Sprintf("%s: %s", r.draft.ID(), finding.Message)
		r.report(finding)
	}
	return nil
}

func changesOf(patches []kustomizeapi.Patch, images []kustomizeapi.Image) config.Patches {
	var changes config.Patches
	for _, patch := range patches {
		changes.Patches = append(changes.Patches, config.Patch{Patch: patch.Patch, Target: (*config.Selector)(patch.Target)})
	}
	for _, image := range images {
		changes.Images = append(changes.Images, config.Image(image))
	}
	return changes
}
