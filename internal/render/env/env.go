// Package env is what the renderers of one target share: where they read, what
// they may run, and what they have found.
package env

import (
	"context"
	"sync"

	"gitops-build/internal/chart"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/plugin"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// Settings is what an Env is made from.
type Settings struct {
	Files   *workspace.Reader
	Charts  *chart.Source
	Vault   *secret.Vault
	Plugins plugin.Runner
	// KubeVersion and APIVersions serve a release that has none of its own.
	KubeVersion string
	APIVersions []string
	// Raw leaves a chart's output as Helm prints it.
	Raw bool
}

// Env is the state of one target's render. It is safe for concurrent use.
type Env struct {
	Settings
	// quiet drops findings, and again takes each chart's second render.
	quiet, again bool
	*state
}

type state struct {
	outputs memo.Map[string, *helm.Output]

	mu              sync.Mutex
	findings        manifest.Findings
	charts          []*chart.Chart
	prefixes        []string
	hints           []helm.Hint
	omitted         []manifest.Draft
	varying         []*helm.Output
	mayVary, opaque bool
}

// New returns an Env in which nothing has happened yet.
func New(settings Settings) *Env { return &Env{Settings: settings, state: &state{}} }

// Quiet returns an Env for work that is done ahead or over again, and so must
// report nothing.
func (e *Env) Quiet() *Env {
	quiet := *e
	quiet.quiet = true
	return &quiet
}

// Again returns the Env for a second render, to compare with the first.
func (e *Env) Again() *Env {
	again := e.Quiet()
	again.again = true
	return again
}

func (e *Env) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
}

// Report adds findings.
func (e *Env) Report(findings ...manifest.Finding) {
	if !e.quiet {
		e.update(func() { e.findings.Add(findings...) })
	}
}

// Varies notes that a second render may differ from the first, in a way that only it can show.
func (e *Env) Varies() { e.update(func() { e.mayVary, e.opaque = true, true }) }

// Derives notes that the render may make values from parts or hashes of others.
func (e *Env) Derives() { e.update(func() { e.opaque = true }) }

// RanPlugin notes that the render rests on a program, which may do anything.
func (e *Env) RanPlugin() {
	e.Varies()
	e.Files.Unrepeatable()
}

// Filter passes objects through a program that reads and prints a YAML stream.
func (e *Env) Filter(ctx context.Context, command plugin.Command, drafts []manifest.Draft) ([]manifest.Draft, error) {
	e.RanPlugin()
	stdout, err := e.Plugins.Run(ctx, command, manifest.Finish(drafts).YAML(), len(drafts) > 0)
	if err != nil {
		return nil, err
	}
	filtered, err := manifest.Parse("the output of "+command.Name, stdout)
	if err != nil {
		return nil, err
	}
	before := map[manifest.ID]manifest.Draft{}
	for _, draft := range drafts {
		before[draft.ID()] = draft
	}
	for i, draft := range filtered {
		source, ok := before[draft.ID()]
		if !ok {
			source.Origin = command.Name
		}
		source.Fields = draft.Fields
		filtered[i] = source
	}
	return filtered, nil
}

// Summary is what a render has found so far.
type Summary struct {
	Findings manifest.Findings
	// Charts lists each chart that was rendered, once.
	Charts []*chart.Chart
	// Prefixes lists what the releases put before the names of their objects.
	Prefixes []string
	Hints    []helm.Hint
	// OmittedCRDs tells the scope of kinds whose CRDs are not in the output.
	OmittedCRDs []manifest.Draft
	// MayVary is true if a second render may differ. Unless Opaque is true too, it
	// does so only through whole values from the outputs in Varying.
	MayVary, Opaque bool
	Varying         []*helm.Output
}

// Summary returns what has been found so far.
func (e *Env) Summary() Summary {
	e.mu.Lock()
	defer e.mu.Unlock()
	return Summary{
		Findings: e.findings, Charts: e.charts, Prefixes: e.prefixes, Hints: e.hints, OmittedCRDs: e.omitted,
		MayVary: e.mayVary, Opaque: e.opaque, Varying: e.varying,
	}
}
