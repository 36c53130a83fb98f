// Package check holds the checks that can be decided from a cluster.State, and runs them.
//
// A check is one file, which registers it. It knows nothing of the other checks or of the command. Its codes are rows
// of the table in package finding, and its test is a txtar file in testdata.
package check

import (
	"cmp"
	"context"
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/reconcile"
	"gitops-build/internal/secret"
)

// Check looks for one kind of trouble.
type Check struct {
	Name  string
	Phase Phase
	// Codes lists all that Run may report. The row of the first one orders the checks of a phase.
	Codes []finding.Code
	// Run returns an error only if it could not tell. That fails the target.
	Run func(*Pass) error
}

// Phase says what a check needs, and so when it runs. Every Pass has After, and Before if there is a base.
type Phase int

// The phases, in the order of a run. Rendered runs the first four.
const (
	// UnitObjects runs for each Unit, about the objects that it builds.
	UnitObjects Phase = iota
	// UnitDefinition runs for each Unit, about the object that defines it.
	UnitDefinition
	// Units is about how the units of a State fit together.
	Units
	// Objects is about all the objects of a State.
	Objects
	// Export runs before objects are stored or published. The Pass has an Export.
	Export
	// Replacement runs for whatever the objects would replace. The Pass has Before.
	Replacement
	// Changes runs once they are compared with that. The Pass has Before and a Comparison.
	Changes
	// Upload runs once it is decided which artifact the tags will point at. The Pass has a Release.
	Upload
	// Admission runs once every target has rendered. The Pass has a Repository.
	Admission
)

var registered []Check

// register adds a check. Its file calls this from init.
func register(name string, phase Phase, run func(*Pass) error, codes ...finding.Code) {
	registered = append(registered, Check{Name: name, Phase: phase, Codes: codes, Run: run})
	slices.SortStableFunc(registered, func(a, b Check) int { return a.Codes[0].Row() - b.Codes[0].Row() })
}

// Result is what the checks of a phase have found. The findings must still go through Judge.
type Result struct {
	Findings finding.List
	// Unvalidated counts the objects for which no schema is available.
	Unvalidated int
}

// Run runs the checks of one of the later phases. If one fails, the Result has what was found before.
func Run(ctx context.Context, phase Phase, pass Pass) (Result, error) {
	pass.start(ctx)
	err := pass.run(phase)
	return pass.result(), err
}

// Rendered runs the phases that need only a State. It also reports what was seen while that was rendered.
func Rendered(ctx context.Context, pass Pass) (Result, error) {
	pass.start(ctx)
	err := pass.runRendered()
	return pass.result(), err
}

func (p *Pass) start(ctx context.Context) {
	p.ctx = ctx
	p.Models = cmp.Or(p.Models, &reconcile.Models{})
}

func (p *Pass) runRendered() error {
	for _, phase := range []Phase{UnitObjects, UnitDefinition} {
		for _, p.Unit = range p.After.Units {
			if phase == UnitObjects {
				p.Report(p.Unit.Build.Findings...)
			}
			if err := p.run(phase); err != nil {
				return err
			}
		}
	}
	p.Unit = nil
	if err := p.run(Units); err != nil {
		return err
	}
	p.Report(p.After.Findings...)
	return p.run(Objects)
}

func (p *Pass) run(phase Phase) error {
	isOn := func(code finding.Code) bool { return !p.Policy.IsOff(code) }
	for _, c := range registered {
		if c.Phase != phase || !slices.ContainsFunc(c.Codes, isOn) {
			continue
		}
		if err := c.Run(p); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pass) result() Result {
	for i, f := range p.findings {
		if f.RelatedFile == "" && p.Before != nil {
			p.findings[i].RelatedFile = cmp.Or(releaseFile(p.After, f.Object), releaseFile(p.Before, f.Object))
		}
	}
	return Result{Findings: p.findings, Unvalidated: p.unvalidated}
}

// releaseFile returns the file of the HelmRelease that installs an object, or "".
func releaseFile(x *cluster.Index, id manifest.ID) string {
	for _, object := range x.Find(id) {
		release, _ := object.HelmRelease()
		if definitions := x.Find(release); len(definitions) > 0 {
			return definitions[0].Origin
		}
	}
	return ""
}

// Judge is the one way for findings to reach the user: with the severity that was asked for, grouped, and masked.
func Judge(policy finding.Policy, mask secret.Mask, findings finding.List) finding.List {
	judged := policy.Judge(findings)
	if policy.CountsExisting {
		for i, f := range judged {
			if f.IsExisting {
				judged[i].Cause = ""
			}
		}
	}
	judged = judged.Grouped()
	for i, f := range judged {
		judged[i] = mask.Finding(f)
	}
	return judged
}
