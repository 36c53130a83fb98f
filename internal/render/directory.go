package render

import (
	"context"
	"errors"
	"fmt"

	"gitops-build/internal/render/flux"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/render/kustomize"
)

// buildUnit returns the build of a Kustomization's directory, from the cache of units if it can.
func (p *pass) buildUnit(ctx context.Context, request flux.BuildRequest) (*flux.Build, error) {
	key := checkoutKey{
		checkout:  checkout{workspace: p.renderer.Files, scope: fmt.Sprint(p.Root, p.AllowedPaths, p.Mirrors)},
		request:   fmt.Sprint(unitKey(request, p.Root), p.Unrestricted(), p.Raw, p.keepsPatchesEncrypted),
		isOffline: p.listsOnly,
	}
	build := func() builtUnit { return p.buildAnew(ctx, request) }
	unit := p.units.do(key, request.Files, p.renderer.Equivalence, build)
	p.files.Merge(unit.record)
	if unit.err != nil {
		return &flux.Build{Inputs: unit.record.Touched()}, unit.err
	}
	for _, draft := range unit.build.Drafts {
		p.vault.RedactInErrors(draft.Fields)
	}
	return unit.build, nil
}

// buildAnew builds a directory, and says who else may take the result.
func (p *pass) buildAnew(ctx context.Context, request flux.BuildRequest) builtUnit {
	request.Files = request.Files.ForkWithDigests()
	k, err := request.Load(ctx)
	unit := builtUnit{record: request.Files, err: err, reuse: reuseInCheckout}
	if err != nil {
		return unit
	}
	// Directories are built in parallel, so each gets a pass of its own.
	own := &pass{job: p.job, vault: p.vault.Part(), helm: p.helm}
	unit.build, unit.err = own.buildDirectory(ctx, request, k)
	switch {
	case unit.err != nil:
		unit.reuse = reuseNever
	case own.vault.Used() || len(unit.build.BeyondFlux)+len(unit.build.Decrypted) > 0:
		unit.build.IsPrivate = true
		unit.reuse = reuseNever
	case !request.Files.Repeatable():
		// What it has downloaded may differ for another checkout, which has another lock.
	case request.IsPrivate || p.vault.Used() && p.vault.Holds(request.Key()):
		unit.reuse = reuseInRun
	default:
		unit.reuse = reuseAlways
	}
	return unit
}

// buildDirectory gives exactly Flux's result for a directory that Flux can build.
// One with charts or plugins is built as any other target.
func (p *pass) buildDirectory(
	ctx context.Context, request flux.BuildRequest, k *kustomization.Kustomization,
) (*flux.Build, error) {
	build := &flux.Build{BeyondFlux: k.BeyondFlux(), Decrypted: k.EncryptedInputs()}
	build.RemoteBase = k.RemoteBase()
	if request.IsFetched && len(build.BeyondFlux) > 0 {
		// Nobody has reviewed the programs of another repository for this machine.
		step := build.BeyondFlux[0]
		return nil, step.At.Errorf("Flux runs neither helmCharts nor plugins, and so cannot run this %s", step.Kind).
			WithFix("use a HelmRelease, or publish that directory as a target of its own repository")
	}
	if p.listsOnly && len(build.BeyondFlux) > 0 {
		charts, _ := k.Inputs()
		p.listCharts(ctx, charts)
		// A chart or a plugin may give more Kustomizations, whose inputs are then unknown.
		return nil, errors.New("its inputs are known only after a render")
	}
	charts := &chartRenderer{pass: p}
	defer charts.renderAhead(ctx, k)()
	options := p.kustomizeOptions(k, charts)
	options.AsKustomize = p.Raw || len(build.BeyondFlux) == 0
	options.ForFlux = true
	options.DecryptsSecretFiles = request.Decrypts
	result, err := kustomize.Build(ctx, k, options)
	if err != nil {
		return nil, err
	}
	p.report(result.Findings)
	build.Drafts = result.Drafts
	if !options.AsKustomize {
		drafts, findings, err := flux.Flatten(result.Drafts, p.omittedCRDs())
		if err != nil {
			return nil, err
		}
		p.report(findings)
		build.Drafts = drafts
	}
	build.Findings = p.findings
	build.MatchedPatches = result.MatchedPatches
	build.Releases = p.releases
	build.RanPlugin = p.ranPlugin
	return build, p.blameEncryptedPatch(checkApplicable(build.Drafts, request.Files.Contents, false))
}
