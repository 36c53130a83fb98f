package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/manifest"
	"gitops-build/internal/oci"
	"gitops-build/internal/render"
	"gitops-build/internal/report"
	"gitops-build/internal/secret"
	"gitops-build/internal/verify"
)

// Diff compares each target with what it was at a Git ref, or with what is
// published. The Pipeline's request must be Lenient, since a target may be gone.
func (p *Pipeline) Diff(ctx context.Context, base Base) report.Run {
	var run report.Run
	var err error
	if oci.IsURL(base.Ref) {
		run, err = p.diffPublished(ctx, base.Ref)
	} else {
		run, err = p.diffGit(ctx, base)
	}
	if run.Command, run.Base = report.Diff, httpclient.Redact(base.Ref); err != nil {
		run.Err = err
	}
	p.warnOfIdleRules(&run)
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
		r, err := p.render(ctx, report.Diff, t, outcome)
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
		return p.compareStored(r, published, verify.Options{Ignore: t.Ignore, Mask: mask})
	}), nil
}

func (p *Pipeline) diffGit(ctx context.Context, base Base) (report.Run, error) {
	h, err := p.history(ctx, base)
	if err != nil {
		return report.Run{}, err
	}
	// Git writes the base while we look at the work tree.
	found := make(chan struct{})
	go func() {
		defer close(found)
		if len(p.project.Targets) > 1 {
			p.findUntouched(ctx, h, func(config.Target) bool { return false })
		}
	}()
	c, err := p.checkout(ctx, h)
	if <-found; err != nil {
		return report.Run{}, err
	}
	defer c.remove()
	pairs := c.pair(p.project.Targets, h.repo.Top)
	p.selectReconfigured(c, pairs)
	kept := len(pairs)
	pairs = p.addDeleted(c, pairs)
	return p.run(ctx, report.Diff, func(ctx context.Context, i int, t config.Target, outcome *report.Target) error {
		isGone := i >= kept || !t.Exists()
		switch {
		case t.IsLocal() && !isGone && !disk.Within(h.repo.Top, t.Path):
			return fault.Errorf("it lies outside the Git repository of the other targets").WithFix("compare it in a run of its own")
		case isGone && pairs[i] < 0:
			return fault.Errorf("%s exists neither here nor at the base", t.DisplayPath).WithFix("check the name or path; gitops-build list names the targets")
		}
		r := p.newRendered(t, &render.Result{}, outcome)
		var err error
		if !isGone {
			if r, err = p.render(ctx, report.Diff, t, outcome); err != nil {
				return err
			}
		}
		before := p.newRendered(t, &render.Result{}, nil)
		if pairs[i] >= 0 {
			result, err := c.render(ctx, pairs[i])
			if err != nil {
				return fmt.Errorf("at the base, %.12s: %w", h.commit, fault.Rewrite(err, r.Mask.Text))
			}
			before = p.newRendered(c.targets[pairs[i]], result, nil)
		}
		outcome.Against = base.Ref
		return r.compareRendered(before)
	}), nil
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
				return fault.Rewrite(err, side.Mask.Text)
			}
			sets[i] = view.After
		}
	}
	r.compare(sets[0], sets[1], verify.Options{Ignore: r.target.Ignore, Mask: before.Mask, ClusterKinds: before.ClusterKinds})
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

// render renders a target of the base. A values file that the command line names
// may be new, and so missing there.
func (c *checkout) render(ctx context.Context, index int) (*render.Result, error) {
	t := c.targets[index]
	t.Values = slices.DeleteFunc(slices.Clone(t.Values), func(path string) bool { return slices.Contains(t.AllowedPaths, path) && isMissing(path) })
	return c.renderer.Render(ctx, t)
}
