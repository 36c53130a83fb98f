package pipeline

import (
	"context"
	"slices"

	"gitops-build/internal/check"
	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/report"
	"gitops-build/internal/secret"
	"gitops-build/internal/verify"
)

// rendered is a target's checked objects, which every command starts from.
type rendered struct {
	*render.Result
	target              config.Target
	outcome             *report.Target
	sealer              secret.Sealer
	unstable, unchecked []verify.SkippedField
}

// render renders and checks a target for a command.
func (p *Pipeline) render(ctx context.Context, command report.Command, t config.Target, outcome *report.Target) (*rendered, error) {
	result, err := p.renderOrPull(ctx, t)
	if err != nil {
		return nil, err
	}
	r := p.check(command, t, result, outcome)
	if command == report.Verify || command == report.Push {
		p.validateLater(r, nil)
	}
	return r, nil
}

// check reports the findings about a render.
func (p *Pipeline) check(command report.Command, t config.Target, result *render.Result, outcome *report.Target) *rendered {
	r := p.newRendered(t, result, outcome)
	p.noteRead(t, result)
	outcome.Objects, outcome.HasPlaceholders = len(r.Set), r.HasPlaceholders
	for i, found := range r.Findings {
		if found.Code == finding.HelmReleaseExpanded {
			r.Findings[i].Severity = p.severityOfExpanding(command, t)
		}
	}
	r.report(r.Findings...)
	r.reportUnstable()
	if r.HasPlaceholders {
		r.unchecked = slices.DeleteFunc(verify.Differences(r.Set, r.PlaceholderRender), func(mark verify.SkippedField) bool {
			return slices.ContainsFunc(r.unstable, mark.Equal)
		})
	}
	r.report(check.Empty(r.Set)...)
	if command == report.Diff {
		r.reportAs(finding.Warning, check.Untraced(r.Trace))
	}
	r.reportPlaceholders(command)
	return r
}

// severityOfExpanding tells verify when a push would refuse expanded HelmReleases. A flag is for one run, and says nothing of the push.
func (p *Pipeline) severityOfExpanding(command report.Command, t config.Target) finding.Severity {
	switch {
	case command == report.Push:
		return finding.Error
	case command == report.Verify && t.To != "" && !p.request.Flags.Has("expand-helmreleases"):
		return finding.Warning
	}
	return finding.Note
}

func (r *rendered) reportUnstable() {
	if r.SecondRender != nil {
		r.unstable = verify.Differences(r.Set, r.SecondRender)
		findings := check.Unstable(r.Set, r.unstable, r.valueFor)
		objects := r.Set.ByID()
		for i, f := range findings {
			// In a cluster, helm-controller installs a release, and keeps what its chart has generated.
			if object, ok := objects[f.Object]; ok && r.Cluster != nil && r.target.Manifests == "" && flux.OwnerOf(object.Fields()).Name != "" {
				findings[i].Severity = finding.Note
			}
		}
		r.report(findings...)
	}
}

func (p *Pipeline) newRendered(t config.Target, result *render.Result, outcome *report.Target) *rendered {
	return &rendered{Result: result, target: t, outcome: outcome, sealer: p.sealer(t, result.Exposures)}
}

func (r *rendered) valueFor(origin, key string) string {
	if i := slices.IndexFunc(r.Hints, func(h helm.Hint) bool { return h.Origin == origin && h.Key == key }); i >= 0 {
		return r.Hints[i].Value
	}
	return ""
}

// report is the one way for a finding to reach the user: with the severity that was asked for, grouped, and masked.
func (r *rendered) report(findings ...finding.Finding) {
	for _, f := range r.target.Policy().Judge(findings).Grouped() {
		r.outcome.Findings.Add(r.Mask.Finding(f))
	}
}

func (r *rendered) reportAs(severity finding.Severity, findings []finding.Finding) {
	for i := range findings {
		findings[i].Severity = severity
	}
	r.report(findings...)
}

// compareStored compares with committed or published objects, which may be sealed.
func (p *Pipeline) compareStored(r *rendered, stored manifest.Set, options verify.Options) error {
	view, err := r.sealer.View(stored, r.Set, !p.NoDecrypt)
	if err != nil {
		return r.Mask.Error(err)
	}
	r.report(view.Findings...)
	if options.Sealed = view.Sealed; p.NoDecrypt {
		options.Unchecked = slices.Concat(verify.SealedData(view.After, view.Closed), r.lostWithoutValues(stored))
	}
	r.compare(view.Before, view.After, options)
	return nil
}

// lostWithoutValues marks the stored objects that a HelmRelease may lack only because
// it was rendered without its encrypted values.
func (r *rendered) lostWithoutValues(stored manifest.Set) []verify.SkippedField {
	var marks []verify.SkippedField
	present := r.Set.ByID()
	for _, object := range stored {
		if _, ok := present[object.ID]; !ok && slices.Contains(r.ReleasesWithoutValues, flux.OwnerOf(object.Fields())) {
			marks = append(marks, verify.SkippedField{ID: object.ID})
		}
	}
	return marks
}

func (r *rendered) compare(before, after manifest.Set, options verify.Options) {
	mask, _ := options.Mask.(secret.Mask)
	options.Unstable, options.Mask = r.unstable, mask.Join(r.Mask)
	options.Unchecked = verify.JoinSkipped(r.unchecked, options.Unchecked)
	options.ClusterKinds = slices.Concat(options.ClusterKinds, r.ClusterKinds)
	r.outcome.Comparison = verify.Compare(before, after, options)
}

// warnOfIdleRules warns once of each ignore rule that hid nothing in any target.
func (p *Pipeline) warnOfIdleRules(run *report.Run) {
	settled := map[string]bool{}
	for _, t := range run.Targets {
		for _, hit := range t.Ignored {
			settled[hit.Rule] = settled[hit.Rule] || hit.Count > 0
		}
	}
	for i := range run.Targets {
		t := p.project.Targets[i]
		for _, hit := range run.Targets[i].Ignored {
			if !settled[hit.Rule] {
				settled[hit.Rule] = true
				p.newRendered(t, &render.Result{}, &run.Targets[i]).report(
					finding.New(finding.IgnoreUnused, "the ignore rule %s hid nothing", hit.Rule).
						At(t.File, t.Line).WithFix("correct or remove it"))
			}
		}
	}
}

func (p *Pipeline) refusePlaceholders(what string) error {
	if p.NoDecrypt {
		return fault.Errorf("%s refuses --no-decrypt, since it would store made-up values", what).WithFix("provide the keys, and drop --no-decrypt")
	}
	return nil
}
