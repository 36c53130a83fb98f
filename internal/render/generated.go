package render

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/generated"
	"gitops-build/internal/render/helm"
)

// readGenerated returns the target's file of generated values, or nil if that does not exist yet.
func (j *job) readGenerated() ([]byte, error) {
	data, err := j.files.ReadFile(j.Generated)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	// An empty file is not a missing one.
	return append([]byte{}, data...), err
}

// openGenerated gives the pass's charts their recorded values, unless they have them already.
func (p *pass) openGenerated() error {
	if p.Generated == "" || p.helm.Generated != nil {
		return nil
	}
	p.helm.Generated = &helm.Generated{File: p.files.Name(p.Generated)}
	data, err := p.readGenerated()
	if data != nil && err == nil {
		p.helm.Generated.Values, err = generated.Open(p.vault, p.files.Name(p.Generated), data)
	}
	return err
}

// learnReleases tells the charts which releases the target has, if one of them took a value that was
// made for another. That one may still need it, so the steps must then run again.
func (p *pass) learnReleases() (mustRunAgain bool) {
	if !slices.ContainsFunc(p.releases, func(r helm.Rendered) bool { return len(r.Inherited) > 0 }) || p.helm.Generated.Releases != nil {
		return false
	}
	for _, release := range p.releases {
		p.helm.Generated.Releases = append(p.helm.Generated.Releases, release.Label)
	}
	return true
}

// checkInheritance fails if it is not certain which release a renamed one was before.
func (p *pass) checkInheritance() error {
	for _, release := range p.releases {
		for _, value := range release.Inherited {
			hasRival := slices.ContainsFunc(p.releases, func(other helm.Rendered) bool {
				return other.Label != release.Label && slices.ContainsFunc(other.Inherited, value.Equal)
			})
			hasChoice := slices.ContainsFunc(p.helm.Generated.Values, func(other generated.Value) bool {
				return other.Release != value.Release && other.SharesHome(value) && !slices.Contains(p.helm.Generated.Releases, other.Release)
			})
			if name := p.files.Name(p.Generated); hasRival || hasChoice {
				return fault.Errorf("%s: cannot tell whether the release %s was %s before, since several releases have a %s", name, release.Label, value.Release, value.Home().Object).
					At(name, 0).WithFix("add, remove or rename one of them at a time, and run gitops-build generate after each")
			}
		}
	}
	return nil
}

// Rotation says which generated values to renew.
type Rotation struct {
	All bool
	// Objects are given as KIND/NAME.
	Objects []string
}

// Generation is what a target's file of generated values holds, and what it should.
type Generation struct {
	// File is the file as it is, or nil.
	File          []byte
	Before, After []generated.Value
	// State is the render with the values of After.
	State *cluster.State
}

// Generate renders a target with its recorded values, and makes those that it lacks.
func (r Renderer) Generate(ctx context.Context, t config.Target, rotation Rotation) (Generation, error) {
	p := r.newJob(t).firstPass()
	if err := p.openGenerated(); err != nil {
		return Generation{}, err
	}
	g := Generation{Before: p.helm.Generated.Values}
	p.helm.Generated = &helm.Generated{File: p.helm.Generated.File, Fill: true}
	if !rotation.All {
		p.helm.Generated.Values = generated.Without(g.Before, rotation.Objects)
	}
	if err := p.plan(ctx); err != nil {
		return Generation{}, p.redact(err)
	}
	result, err := p.result(ctx)
	if err != nil {
		return Generation{}, p.redact(err)
	}
	g.State = result.finish(t)
	if err := g.State.UnitErrors(); err != nil {
		return Generation{}, err
	}
	for _, release := range p.releases {
		for _, value := range release.Generated {
			// A base that two overlays use gives its values twice.
			if !slices.ContainsFunc(g.After, value.Equal) {
				g.After = append(g.After, value)
			}
		}
	}
	// A run without --expand-helmreleases must not drop the values of one with it.
	for _, value := range g.Before {
		if slices.ContainsFunc(g.State.Objects, func(o manifest.Object) bool {
			return !t.ExpandHelmReleases && o.ID.Kind == "HelmRelease" && strings.HasSuffix(value.Release, " in "+o.Origin)
		}) {
			if rotation.All || slices.ContainsFunc(rotation.Objects, value.EndsUpIn) {
				return Generation{}, fault.Errorf("cannot rotate %s, since its HelmRelease is not expanded", value).WithFix("add --expand-helmreleases")
			}
			g.After = append(g.After, value)
		}
	}
	g.File, err = p.readGenerated()
	return g, err
}
