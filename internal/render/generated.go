package render

import (
	"errors"
	"io/fs"
	"slices"

	"gitops-build/internal/fault"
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
