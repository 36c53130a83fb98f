package flux

import (
	"cmp"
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
	switch strategy := r.postRenderStrategy(); strategy {
	case helmv2.PostRenderStrategyCombined:
		streams, hooks = [][]manifest.Draft{slices.Concat(plain, hooks)}, nil
	case helmv2.PostRenderStrategySeparate:
		streams, hooks = [][]manifest.Draft{plain, hooks}, nil
	case helmv2.PostRenderStrategyNoHooks:
		streams = [][]manifest.Draft{plain}
	default:
		return nil, fault.Errorf("postRenderStrategy cannot be %q", strategy).WithFix("use combined, separate or nohooks")
	}
	r.reportRepeats(streams)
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
		manifest.Put(draft.Fields, r.Name, "metadata", "labels", manifest.ReleaseNameLabel)
		manifest.Put(draft.Fields, r.Namespace, "metadata", "labels", manifest.ReleaseNamespaceLabel)
	}
	return slices.Concat(crds, patched, hooks), nil
}

func (r *release) postRenderStrategy() helmv2.PostRenderStrategy {
	if r.round.flux().PostRendersHooks() {
		return cmp.Or(r.Spec.PostRenderStrategy, helmv2.PostRenderStrategyCombined)
	}
	return cmp.Or(r.Spec.PostRenderStrategy, helmv2.PostRenderStrategyNoHooks)
}

func (r *release) addCommonMetadata(draft manifest.Draft) {
	if common := r.Spec.CommonMetadata; common != nil {
		addMetadata(draft, common.Labels, common.Annotations)
	}
}

// patch changes each stream in place. The result is kustomize's, right or wrong, since that is what Flux applies.
func (r *release) patch(ctx context.Context, name string, changes config.Patches, streams [][]manifest.Draft) error {
	component, err := kustomization.PostRenderer(ctx, r.round.Files, name, changes)
	if err != nil {
		return err
	}
	options := kustomize.Options{AsKustomize: true, Secrets: ksops.New(r.vault, component)}
	var unmatched []*kustomization.Patch
	for i, stream := range streams {
		result, err := kustomize.PostRender(ctx, component, stream, options)
		if err != nil {
			return err
		}
		streams[i] = result.Drafts
		for _, f := range result.Findings {
			f.Message = fmt.Sprintf("%s: %s", r.id, f.Message)
			f = f.At(r.definition.Origin, r.definition.Line).Because(r.id.String() + f.Cause)
			r.findings = append(r.findings, f)
		}
		if i == 0 {
			unmatched = result.Unmatched
		}
		unmatched = slices.DeleteFunc(unmatched, func(patch *kustomization.Patch) bool { return !slices.Contains(result.Unmatched, patch) })
	}
	for _, patch := range unmatched {
		f := patch.Unmatched()
		if patch.Target == nil {
			return fault.Errorf("%s, and Flux fails on such a patch if it has no target", f.Message).
				WithFix("%s", f.Fix)
		}
		f.Message = fmt.Sprintf("%s: %s", r.id, f.Message)
		r.report(f)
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
