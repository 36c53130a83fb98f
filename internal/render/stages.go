package render

import (
	"slices"
	"strings"

	"gitops-build/internal/finding"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/render/stages"
)

func (r *Result) splitIntoStages() {
	hash := stages.ReleaseHash(r.Set, r.SecondRender, r.Mask)
	r.Set = stages.Assign(stages.Stamp(r.Set, hash))
	if r.SecondRender != nil {
		r.SecondRender = stages.Assign(stages.Stamp(r.SecondRender, hash))
	}
	if r.HasPlaceholders {
		// Without its keys, a template may have taken another branch, so the hash counts as unchecked.
		r.PlaceholderRender = stages.Assign(stages.Stamp(r.PlaceholderRender, "unknown"))
	}
	isSettled := func(f finding.Finding) bool {
		return f.Code == finding.HookKept && f.Severity == finding.Note
	}
	r.Findings = append(slices.DeleteFunc(slices.Clone(r.Findings), isSettled), stages.LostOrder(r.Set)...)
	for i, f := range r.Findings {
		if f.Code == finding.HookKept {
			r.Findings[i].Fix, _, _ = strings.Cut(f.Fix, flux.StagesAdvice)
		}
	}
}
