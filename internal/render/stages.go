package render

import (
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/render/stages"
)

func (r *result) splitIntoStages() {
	built := r.Objects
	hash := stages.ReleaseHash(built, r.secondRender, r.Mask)
	r.Objects = stages.Assign(stages.Stamp(built, hash))
	units := cluster.UnitsByOwner(cluster.Target, r.Objects)
	units[0].Built = built
	// The base of a target that becomes recursive has both Kustomizations and stages.
	if r.Units != nil {
		units = slices.Concat(r.Units, units[1:])
	}
	r.Units = units
	if r.secondRender != nil {
		r.secondRender = stages.Assign(stages.Stamp(r.secondRender, hash))
	}
	if r.HasPlaceholders {
		// Without its keys, a template may have taken another branch, so the hash counts as unchecked.
		r.PlaceholderRender = stages.Assign(stages.Stamp(r.PlaceholderRender, "unknown"))
	}
	isSettled := func(f finding.Finding) bool { return f.Code == finding.HookKept && f.Severity == finding.Note }
	r.Findings = slices.DeleteFunc(slices.Clone(r.Findings), isSettled)
	for i, f := range r.Findings {
		if f.Code == finding.HookKept {
			r.Findings[i].Fix, _, _ = strings.Cut(f.Fix, flux.StagesAdvice)
		}
	}
}
