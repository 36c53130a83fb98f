package pipeline

import (
	"context"
	"errors"

	"gitops-build/internal/chart"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/report"
)

// SelectChanged makes the run skip each target whose inputs and settings are as
// they were at the merge base. In doubt it keeps a target.
func (p *Pipeline) SelectChanged(ctx context.Context, base Base) error {
	if base.Ref == "" {
		return nil
	}
	changes, err := p.findChanges(ctx, base)
	if errors.Is(err, errReplacedCommit) {
		return nil
	} else if err != nil {
		return err
	}
	p.findUntouched(ctx, changes, func(t config.Target) bool { return p.manifestsChanged(ctx, t) })
	if p.project.File == "" || !changes.affects(p.project.File, false) && !changes.affects(disk.Real(p.project.File), false) {
		return ctx.Err()
	}
	c, err := p.checkout(ctx, changes)
	if err != nil {
		// A config that was broken at the base may have meant anything.
		p.untouched = nil
		return ctx.Err()
	}
	defer c.remove()
	if c.borrowsConfig {
		// No target has been verified or published with these settings yet.
		p.untouched = nil
	}
	p.selectReconfigured(c, c.pair(p.project.Targets, changes.repo.Top))
	return nil
}

func (p *Pipeline) findUntouched(ctx context.Context, changes *changeSet, alsoChanged func(config.Target) bool) {
	p.untouched = map[string]bool{}
	touchesAll := changes.affects(p.project.Beside(chart.LockName), false) || changes.hasDeleted(p.request.Dir, config.FileName, chart.LockName)
	targets := p.project.Targets
	untouched := make([]bool, len(targets))
	p.parallel(len(targets), func(i int) {
		inputs := p.renderer.Inputs(ctx, targets[i])
		for path := range inputs.Paths {
			p.read.Store(path, true)
		}
		// A directory that clusters share is built once, so not each of them has read the .sourceignore in it.
		isIgnoredAnew := targets[i].Recursive && changes.changesIgnoreRules
		untouched[i] = !touchesAll && !isIgnoredAnew && inputs.Complete && !alsoChanged(targets[i]) && !changes.affectsAny(inputs.Paths)
	})
	for i, t := range targets {
		if untouched[i] {
			p.untouched[t.Name] = true
		}
	}
}

// selectReconfigured takes back the targets that are new, or had other settings at the base.
func (p *Pipeline) selectReconfigured(c *checkout, pairs []int) {
	for i, t := range p.project.Targets {
		if pairs[i] < 0 || !t.SameSettings(c.targets[pairs[i]]) {
			delete(p.untouched, t.Name)
		}
	}
}

// List names the targets, without rendering them.
func (p *Pipeline) List() report.Run {
	run := report.Run{Command: report.List}
	for _, t := range p.project.Targets {
		if !p.untouched[t.Name] {
			run.Targets = append(run.Targets, report.Target{Name: t.Name, Path: t.DisplayPath, Label: t.Label})
		}
	}
	p.noteUnchecked(&run)
	return run
}
