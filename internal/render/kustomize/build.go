// Package kustomize evaluates a loaded tree of kustomizations. It walks the tree
// itself, over an indexed set of objects, and changes each object with
// kustomize's public filters. The result is that of kustomize, in linear time.
package kustomize

import (
	"context"
	"fmt"

	"sigs.k8s.io/kustomize/api/resource"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/plugin"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/render/strategicmerge"
	"gitops-build/internal/workspace"
)

// Options says how a tree is evaluated.
type Options struct {
	// AsKustomize keeps kustomize's result even where that is wrong, with a
	// warning, and leaves the objects of charts as Helm prints them.
	AsKustomize bool
	// ForFlux follows kustomize 5.8.1, which Flux links. Without AsKustomize, it does so only for labels.
	ForFlux bool
	// KeepsPatchesEncrypted merges an encrypted patch as ciphertext, with its SOPS metadata.
	KeepsPatchesEncrypted bool
	// DecryptsSecretFiles gives a generated Secret the name that Flux would, which is a hash of its files' plaintext.
	DecryptsSecretFiles bool

	Charts  Charts
	Secrets Secrets
	Plugins Plugins
}

// isAsFlux reports whether the result must be exactly that of Flux's kustomize.
func (o Options) isAsFlux() bool { return o.ForFlux && o.AsKustomize }

// Charts renders the charts of a tree.
type Charts interface {
	// Render returns a release's objects, which the evaluator does not change.
	Render(ctx context.Context, chart kustomization.Chart) (Release, error)
}

// Release is a rendered chart.
type Release struct {
	Objects []manifest.Tree
	// OmittedCRDs tells the scope of kinds whose CRDs are not among the objects.
	OmittedCRDs []manifest.Draft
	Findings    finding.List
}

// Secrets decrypts files, and traces their values.
type Secrets interface {
	// Env returns the KEY=value lines of an env file, which may be encrypted.
	Env(file workspace.Content) ([]byte, error)
	// File returns the plaintext of a file, which may be encrypted.
	File(file workspace.Content) ([]byte, error)
	// Patch returns the plaintext of an encrypted patch file.
	Patch(file workspace.Content) ([]byte, error)
	// Ksops does the work of a ksops generator.
	Ksops(config kustomization.Ksops) ([]manifest.Draft, finding.List, error)
	// RedactInErrors is told of each Secret.
	RedactInErrors(secret manifest.Map)
	// Follow is told of each text that is computed from another, and how.
	Follow(input, result any, compute func(input any) any)
	// NoteRandom is told of each name suffix, which is a hash and shows no secret.
	NoteRandom(text string)
}

// Plugins runs the user's programs.
type Plugins interface {
	// RunPlugin returns a name for the program, and the YAML stream that it printed.
	RunPlugin(ctx context.Context, call plugin.Call) (name string, output []byte, err error)
}

// Result is what a tree evaluates to.
type Result struct {
	Drafts   []manifest.Draft
	Findings finding.List
	// Unmatched holds the patches of a post-renderer that matched no object.
	Unmatched []*kustomization.Patch
	// MatchedPatches holds the identity of each patch that matched, if the build is for Flux.
	MatchedPatches []string
}

// Build evaluates a tree, as kustomize build does.
func Build(ctx context.Context, k *kustomization.Kustomization, options Options) (Result, error) {
	return evaluate(ctx, k, options, func(e *evaluator) (*accumulation, error) {
		top := scope{}.enter(k)
		if len(k.BuildMetadata) > 0 {
			top.origin = &resource.Origin{}
		}
		a := newAccumulation()
		return a, e.accumulate(ctx, a, top)
	})
}

// PostRender applies a Component to objects that are already rendered, and keeps their order.
func PostRender(ctx context.Context, component *kustomization.Kustomization, drafts []manifest.Draft, options Options) (Result, error) {
	return evaluate(ctx, component, options, func(e *evaluator) (*accumulation, error) {
		e.keepsOrder = true
		a := newAccumulation()
		for _, draft := range drafts {
			o := newObject(draft.Tree(nil))
			o.mayRepeat = o.isHook() || draft.ID().IsCRD() || o.GetName() == ""
			if err := a.objects.add(o); err != nil {
				return nil, err
			}
		}
		return a, e.accumulate(ctx, a, scope{}.enter(component))
	})
}

// evaluator is one evaluation of a tree. It works on one goroutine.
type evaluator struct {
	Options
	top *kustomization.Kustomization
	// keepsOrder is true for a post-renderer, whose Component is not the top of a build.
	keepsOrder bool
	// ownsSchema is true if this evaluation may change kustomize's global schema.
	// hasOpenAPI is true once it has.
	ownsSchema, hasOpenAPI bool
	// schemas is nil unless the tree may need it.
	schemas *strategicmerge.Schemas

	findings finding.List
	reported map[finding.Finding]bool
	doubts   []doubt
	watches  map[*object][]watch
	// overmatches holds the fields that a replacement has written by accident, until a step sets them on purpose.
	overmatches map[overmatch]bool
	// patches lists the patches in the order of their first use.
	patches     []*patchUse
	patchUses   map[*kustomization.Patch]*patchUse
	omittedCRDs []manifest.Draft
}

func evaluate(ctx context.Context, k *kustomization.Kustomization, options Options, accumulate func(*evaluator) (*accumulation, error)) (result Result, err error) {
	e := &evaluator{
		Options: options, top: k, reported: map[finding.Finding]bool{}, patchUses: map[*kustomization.Patch]*patchUse{},
		overmatches: map[overmatch]bool{}, watches: map[*object][]watch{},
	}
	defer parseAhead(k)()
	defer e.lockSchema()()
	defer func() {
		// Kustomize's filters panic on some malformed objects.
		if cause := recover(); cause != nil {
			err = fault.Errorf("%s: kustomize cannot handle its input: %s", k.Name, tidy(fmt.Errorf("%v", cause))).
				WithFix("look for an object whose metadata has the wrong shape")
		}
	}()
	a, err := accumulate(e)
	if err != nil {
		return Result{}, err
	}
	if result.Drafts, err = e.finish(a); err != nil {
		return Result{}, err
	}
	result.Unmatched, result.MatchedPatches = e.reportUnmatched()
	result.Findings = e.findings
	return result, ctx.Err()
}

func (e *evaluator) report(findings ...finding.Finding) {
	for _, f := range findings {
		if !e.reported[f] {
			e.reported[f] = true
			e.findings = append(e.findings, f)
		}
	}
}

// parseAhead parses the tree's files on all cores, so that the evaluator finds
// them done. Errors wait for it to meet them. The result stops the work.
func parseAhead(k *kustomization.Kustomization) (stop func()) {
	var work []func()
	k.Walk(func(k *kustomization.Kustomization, _ string) {
		for _, entry := range k.Resources {
			if entry.File != nil {
				work = append(work, func() { _, _ = entry.File.Objects() })
			}
		}
	})
	return memo.Ahead(work)
}
