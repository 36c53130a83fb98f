package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/oci"
	"gitops-build/internal/render"
	"gitops-build/internal/render/stages"
	"gitops-build/internal/report"
	"gitops-build/internal/secret"
	"gitops-build/internal/verify"
)

// Diff compares each target with what it was at a Git ref, or with what is
// published. The Pipeline's request must be Lenient, since a target may be gone.
func (p *Pipeline) Diff(ctx context.Context, base Base) report.Run {
	var run report.Run
	var err error
	switch {
	case base.Ref == "":
		run = p.run(ctx, report.Diff, func(ctx context.Context, _ int, t config.Target, outcome *report.Target) error {
			outcome.Against = "nothing"
			return p.diffTarget(ctx, nil, -1, t, false, outcome)
		})
	case oci.IsURL(base.Ref):
		run, err = p.diffPublished(ctx, base.Ref)
	default:
		run, err = p.diffGit(ctx, base)
	}
	if run.Command, run.Base = report.Diff, httpclient.Redact(base.Ref); err != nil {
		run.Err = err
	}
	p.warnOfIdleRules(&run)
	p.validate(ctx, &run)
	return run
}

func (p *Pipeline) diffPublished(ctx context.Context, url string) (report.Run, error) {
	if len(p.project.Targets) > 1 && !strings.Contains(url, "{name}") {
		return report.Run{}, fault.Errorf("several targets would be compared with one artifact").WithFix("put {name} in --base, or name one target")
	}
	return p.run(ctx, report.Diff, func(ctx context.Context, _ int, t config.Target, outcome *report.Target) error {
		repo, err := openRepository(ctx, strings.ReplaceAll(url, "{name}", t.Name), p.Access)
		if err != nil {
			return err
		}
		t.To = cmp.Or(t.To, url)
		r, err := p.renderToPublish(ctx, report.Diff, t, outcome)
		if err != nil {
			return err
		}
		tag := repo.Location.Reference()
		if repo.Location.Digest == "" {
			if tag, err = p.tagFor(ctx, t, tag); err != nil {
				return err
			}
		}
		var published manifest.Set
		var mask secret.Mask
		artifact, err := repo.Fetch(ctx, tag)
		if err == nil {
			published, mask, err = p.renderer.Artifact(ctx, artifact, t.Subdir)
		}
		if err != nil && (!oci.IsNotFound(err) || repo.Location.Digest != "") {
			return err
		}
		outcome.Against = repo.Location.At(tag)
		if t.Recursive && len(published) > 0 && !strings.Contains(published[0].Owner, "/") {
			return fault.Errorf("%s does not hold a cluster that push --recursive has published", outcome.Against).WithFix("compare with a Git ref, or drop --recursive")
		}
		r.report(stages.Moves(published, r.Set)...)
		// Both sides have their variables left for Flux.
		now := p.newRendered(t, new(*r.Result), outcome)
		now.Cluster = nil
		p.validateLater(now, p.newRendered(t, &render.Result{Set: published, OmittedCRDs: r.OmittedCRDs}, nil))
		return p.compareStored(r, published, verify.Options{Ignore: t.Ignore, Mask: mask})
	}), nil
}

func (p *Pipeline) diffGit(ctx context.Context, base Base) (report.Run, error) {
	changes, err := p.findChanges(ctx, base)
	if err != nil {
		return report.Run{}, err
	}
	// Git writes the base while we look at the work tree.
	var c *checkout
	memo.Parallel(2, 2, func(i int) {
		if i == 0 {
			c, err = p.checkout(ctx, changes)
		} else if len(p.project.Targets) > 1 {
			p.findUntouched(ctx, changes, func(config.Target) bool { return false })
		}
	})
	if err != nil {
		return report.Run{}, err
	}
	defer c.remove()
	pairs := c.pair(p.project.Targets, changes.repo.Top)
	p.selectReconfigured(c, pairs)
	kept := len(pairs)
	pairs = p.addDeleted(c, pairs)
	return p.run(ctx, report.Diff, func(ctx context.Context, i int, t config.Target, outcome *report.Target) error {
		isGone := i >= kept || isGone(p.request.Checkouts, t)
		// A glob does not match what the checkout lacks, so such a target is only at the base, yet not deleted.
		if err := p.request.Checkouts.Explain(filepath.Join(changes.repo.Top, disk.Rel(c.top, t.Path))); i >= kept && t.IsLocal() && err != nil {
			return err
		}
		switch {
		case t.IsLocal() && !isGone && !disk.Within(changes.repo.Top, t.Path):
			return fault.Errorf("it is outside the Git repository of the other targets").WithFix("compare it in a run of its own")
		case isGone && pairs[i] < 0:
			return fault.Errorf("%s exists neither here nor at the base", t.DisplayPath).WithFix("check the name or path; gitops-build list names the targets")
		}
		outcome.Against = base.Ref
		return p.diffTarget(ctx, c, pairs[i], t, isGone, outcome)
	}), nil
}

// diffTarget compares a target with the base's of this index, which is -1 if the target is new.
func (p *Pipeline) diffTarget(ctx context.Context, c *checkout, index int, t config.Target, isGone bool, outcome *report.Target) error {
	renderer, waitForBase := p.renderer, func() (*render.Result, error) { return &render.Result{}, nil }
	before, after := p.newRendered(t, &render.Result{}, nil), p.newRendered(t, &render.Result{}, outcome)
	if index >= 0 {
		renderer, waitForBase = c.startBase(ctx, index, t, renderer)
	}
	var result *render.Result
	err := fault.Guard(func() (err error) {
		defer renderer.Counterpart.Close()
		if !isGone {
			result, err = renderer.Render(ctx, t)
		}
		return err
	})
	if err != nil && !t.Recursive {
		return err
	}
	earlier, baseErr := waitForBase()
	if err != nil {
		return err
	}
	if result != nil {
		after = p.check(report.Diff, t, result, outcome)
	}
	switch {
	case baseErr == nil && index >= 0:
		before = p.newRendered(c.targets[index], earlier, nil)
	case baseErr != nil && (!c.borrowsConfig || t.Recursive):
		// With a borrowed config, a target that does not render there is new.
		return fmt.Errorf("at the base, %.12s: %w", c.commit, after.Mask.Error(baseErr))
	}
	p.validateLater(after, before)
	return after.compareRendered(before)
}

// compareRendered compares with the base's render. Who can open an object is part of it.
func (r *rendered) compareRendered(before *rendered) error {
	sets := []manifest.Set{before.Set, r.Set}
	if rules := before.target.SOPSConfig(); rules != "" && isMissing(rules) {
		// The command line has named a SOPS config that is new.
		before.sealer.Recipients, before.sealer.Paths = r.sealer.Recipients, r.sealer.Paths
	}
	if !slices.Equal(before.target.Recipients, r.target.Recipients) {
		for i, side := range []*rendered{before, r} {
			view, err := side.sealer.View(nil, side.Set, false)
			if err != nil {
				return side.Mask.Error(err)
			}
			sets[i] = view.After
		}
	}
	options := verify.Options{Ignore: r.target.Ignore, Mask: before.Mask, ClusterKinds: before.ClusterKinds, Outlives: r.outlives(before)}
	if r.Cluster != nil {
		r.reportMovedTop(before)
		options.Unchecked = slices.Concat(r.notFollowed(before), r.lostWithoutValues(before.Set))
	}
	if r.target.ExpandHelmReleases && before.target.ExpandHelmReleases {
		// A HelmRelease has fields of its own, such as suspend, that none of its objects shows.
		sets[0], sets[1] = slices.Concat(before.HelmReleases, sets[0]), slices.Concat(r.HelmReleases, sets[1])
	}
	r.report(stages.Moves(before.Set, r.Set)...)
	r.compare(sets[0], sets[1], options)
	return nil
}

// addDeleted adds to the project the targets that only the base has.
func (p *Pipeline) addDeleted(c *checkout, pairs []int) []int {
	isPaired := map[int]bool{}
	for _, index := range pairs {
		isPaired[index] = true
	}
	for index, t := range c.targets {
		if !isPaired[index] {
			p.project.Targets, pairs = append(p.project.Targets, t), append(pairs, index)
		}
	}
	return pairs
}
