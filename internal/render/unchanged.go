package render

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
)

// Unchanged returns the HelmReleases whose inputs have the same digest in two plans. It downloads no chart.
// A diff need not expand those in skippable, since their objects are the same too, and lead to no others.
func Unchanged(ctx context.Context, before, after *Plan) (unchanged, skippable map[manifest.ID]bool) {
	if !before.hasDigests() || !after.hasDigests() {
		return nil, nil
	}
	unchanged = map[manifest.ID]bool{}
	skippable = map[manifest.ID]bool{}
	// Any chart may look for the cluster's APIs.
	hasSameAPIs := slices.Equal(before.first.planned.APIs(), after.first.planned.APIs())
	earlier := before.first.releaseInputs(ctx)
	for id, inputs := range after.first.releaseInputs(ctx) {
		unchanged[id] = inputs == earlier[id]
		skippable[id] = unchanged[id] && hasSameAPIs && !inputs.MayMakeUnits
	}
	return unchanged, skippable
}

// hasDigests is false for a target whose objects are those of all its releases together.
func (p *Plan) hasDigests() bool {
	return p.first != nil && p.job.ExpandHelmReleases && p.job.InspectsReleases()
}

// WithSkippedCRDs returns both sides of a diff with the CRDs of the HelmReleases that Expand has skipped, if an object
// that has changed has no other. after must come from this Plan.
func (p *Plan) WithSkippedCRDs(ctx context.Context, before, after *cluster.State) (_, _ *cluster.State) {
	if p.first == nil || len(p.job.skip) == 0 {
		return before, after
	}
	earlier := before.Objects.ByID()
	needsCRD := func(object manifest.Object) bool {
		id := object.ID
		isCustom := !kubeapi.IsBuiltIn(id.Group) && !strings.Contains(id.Group, "fluxcd")
		lacksCRD := isCustom && !slices.Contains(after.Kinds.Defined, id.GroupKind())
		return lacksCRD && !bytes.Equal(object.YAML, earlier[id].YAML)
	}
	if !slices.ContainsFunc(after.Objects, needsCRD) {
		return before, after
	}
	crds := crdsByKind(p.first.expansion.CRDsOfSkipped(ctx))
	with := func(state cluster.State) *cluster.State {
		state.Kinds.OmittedCRDs = slices.Concat(state.Kinds.OmittedCRDs, crdsFor(state.Objects, maps.Clone(crds)))
		return &state
	}
	return with(*before), with(*after)
}
