package render

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"gitops-build/internal/config"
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
	p.helm.Generated = &helm.Generated{}
	data, err := p.readGenerated()
	if data != nil && err == nil {
		p.helm.Generated.Values, err = generated.Open(p.vault, p.files.Name(p.Generated), data)
	}
	return err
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
	// Result is the render with the values of After.
	Result *Result
}

// Generate renders a target with its recorded values, and makes those that it lacks.
func (r Renderer) Generate(ctx context.Context, t config.Target, rotation Rotation) (Generation, error) {
	p := r.newJob(t).newPass(r.vault())
	if err := p.openGenerated(); err != nil {
		return Generation{}, err
	}
	g := Generation{Before: p.helm.Generated.Values}
	p.helm.Generated = &helm.Generated{Fill: true}
	if !rotation.All {
		p.helm.Generated.Values = generated.Without(g.Before, rotation.Objects)
	}
	var err error
	if g.Result, err = p.result(ctx); err != nil {
		return Generation{}, fault.Rewrite(err, p.mask().Text)
	}
	g.Result.Mask = p.mask().ForReports()
	for _, release := range p.releases {
		for _, value := range release.Generated {
			// A base that two overlays use gives its values twice.
			if !slices.ContainsFunc(g.After, value.Equal) {
				g.After = append(g.After, value)
			}
		}
	}
	g.File, err = p.readGenerated()
	return g, err
}
