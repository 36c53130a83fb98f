package pipeline

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/kubeapi"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/report"
	"gitops-build/internal/secret"
)

// renderRelated fills in the sides of the skipped targets, if skipping them could hide an error. That is so if they
// may have the CRD of a changed target's object, or objects of a changed target's CRD. Only the second kind is
// validated again, and so is no longer skipped.
func (s *Session) renderRelated(ctx context.Context, r *run, all []sides) {
	skipped := slices.DeleteFunc(slices.Clone(r.targets), func(t *targetRun) bool { return !t.outcome.Skipped })
	if len(skipped) == 0 || !r.isStrict() {
		return
	}
	changedGroups := groupsOfChangedCRDs(all)
	if len(changedGroups) == 0 && !slices.ContainsFunc(all, lacksCRD) {
		return
	}
	memo.Parallel(r.jobs, len(skipped), func(i int) {
		t := skipped[i]
		state, err := s.renderAside(ctx, t.Target)
		if err != nil {
			t.outcome.Gaps = []report.Gap{{Kind: report.NotBuilt, Reason: err.Error()}}
			return
		}
		all[t.index].after = state
		if r.hasBase() {
			all[t.index].before = state
			all[t.index].beforeTarget = t.Target
		}
		if slices.ContainsFunc(state.Objects, func(o manifest.Object) bool { return changedGroups[o.ID.Group] }) {
			t.outcome.Skipped = false
			t.outcome.Objects = len(state.Objects)
		}
	})
}

func (r *run) isStrict() bool {
	return slices.ContainsFunc(r.targets, func(t *targetRun) bool { return t.Strict })
}

func (r *run) hasBase() bool {
	return r.outcome.Command == report.Check || r.outcome.Command == report.Diff
}

// crdsOfUnnamed returns the CRDs of the project's targets that the command line leaves out, if a change may need them.
// Without them, an object is reported as not validated.
func (s *Session) crdsOfUnnamed(ctx context.Context, r *run, all []sides) manifest.Set {
	if s.project.All || !r.hasBase() || !r.isStrict() || !slices.ContainsFunc(all, lacksCRD) {
		return nil
	}
	isNamed := func(t config.Target) bool {
		return slices.ContainsFunc(r.targets, func(named *targetRun) bool { return named.Name == t.Name })
	}
	var crds manifest.Set
	for _, state := range s.renderAllAside(ctx, slices.DeleteFunc(slices.Clone(s.project.Configured), isNamed)) {
		crds = append(crds, crdsOf(state)...)
	}
	return crds
}

// allStates returns the State of each target of a run that renders, whether or not it was skipped.
func (s *Session) allStates(ctx context.Context, r *run, all []sides) []*cluster.State {
	var states []*cluster.State
	var remaining []config.Target
	for i, rendered := range all {
		if rendered.after == nil {
			remaining = append(remaining, r.targets[i].Target)
		} else {
			states = append(states, rendered.after)
		}
	}
	return append(states, s.renderAllAside(ctx, remaining)...)
}

// renderAllAside leaves out a target that does not render. It then provides nothing.
func (s *Session) renderAllAside(ctx context.Context, targets []config.Target) []*cluster.State {
	states := make([]*cluster.State, len(targets))
	memo.Parallel(s.options.Jobs, len(targets), func(i int) {
		if state, err := s.renderAside(ctx, targets[i]); err == nil {
			states[i] = state
		}
	})
	return slices.DeleteFunc(states, func(state *cluster.State) bool { return state == nil })
}

// renderAside renders a target for the sake of others. That needs no key.
func (s *Session) renderAside(ctx context.Context, t config.Target) (*cluster.State, error) {
	state, err := s.renderOrPull(ctx, t)
	if errors.Is(err, secret.ErrNoDataKey) {
		return s.withoutKeys().renderOrPull(ctx, t)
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
