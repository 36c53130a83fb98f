package pipeline

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/report"
	"gitops-build/internal/secret"
)

// renderRelated adds the skipped targets to those that have rendered, if skipping them could hide an error. That is so
// if they may have the CRD of a changed target's object, or objects of a changed target's CRD. Only the second kind is
// validated again, and so is no longer skipped.
func (s *Session) renderRelated(ctx context.Context, r *run, all []sides) []sides {
	skipped := slices.DeleteFunc(slices.Clone(r.targets), func(t *targetRun) bool { return !t.outcome.Skipped })
	if len(skipped) == 0 || !slices.ContainsFunc(r.targets, func(t *targetRun) bool { return t.Strict }) {
		return all
	}
	changedGroups := groupsOfChangedCRDs(all)
	if len(changedGroups) == 0 && !slices.ContainsFunc(all, lacksCRD) {
		return all
	}
	hasBase := r.outcome.Command != report.Verify
	memo.Parallel(r.jobs, len(skipped), func(i int) {
		t := skipped[i]
		state, err := s.renderRelatedTarget(ctx, t)
		if err != nil {
			t.outcome.Gaps = []report.Gap{{Kind: report.NotBuilt, Reason: err.Error()}}
			return
		}
		all[t.index].after = state
		if hasBase {
			all[t.index].before = state
			all[t.index].beforeTarget = t.Target
		}
		if slices.ContainsFunc(state.Objects, func(o manifest.Object) bool { return changedGroups[o.ID.Group] }) {
			t.outcome.Skipped = false
			t.outcome.Objects = len(state.Objects)
		}
	})
	return all
}

// renderRelatedTarget needs no key, since no CRD depends on a secret.
func (s *Session) renderRelatedTarget(ctx context.Context, t *targetRun) (*cluster.State, error) {
	state, err := s.renderOrPull(ctx, t.Target)
	if errors.Is(err, secret.ErrNoDataKey) {
		return s.withoutKeys().renderOrPull(ctx, t.Target)
	}
	return state, err
}

// groupsOfChangedCRDs returns the API groups of the CRDs that come, go or change. Without a base, all may have.
func groupsOfChangedCRDs(all []sides) map[string]bool {
	groups := map[string]bool{}
	for _, rendered := range all {
		before := crdsOf(rendered.before).ByID()
		after := crdsOf(rendered.after).ByID()
		for _, crd := range slices.Concat(crdsOf(rendered.before), crdsOf(rendered.after)) {
			if !bytes.Equal(before[crd.ID].YAML, after[crd.ID].YAML) {
				_, group, _ := strings.Cut(crd.ID.Name, ".")
				groups[group] = true
			}
		}
	}
	return groups
}

// lacksCRD reports whether a target has a custom resource, and not its CRD. Flux's own kinds need none.
func lacksCRD(rendered sides) bool {
	if rendered.after == nil {
		return false
	}
	return slices.ContainsFunc(rendered.after.Objects, func(object manifest.Object) bool {
		id := object.ID
		isCustom := !kubeapi.IsBuiltIn(id.Group) && !strings.HasSuffix(id.Group, ".toolkit.fluxcd.io")
		return isCustom && !slices.Contains(rendered.after.Kinds.Defined, id.GroupKind())
	})
}
