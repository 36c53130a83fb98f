package render

import (
	"context"
	"errors"
	"slices"

	"gitops-build/internal/render/flux"
	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/secret"
)

// buildUnit returns the build of a Kustomization's directory, from the cache of units if it can.
func (p *pass) buildUnit(ctx context.Context, request flux.BuildRequest) (*flux.Build, error) {
	key := unitKey(request, p.Root, p.Unrestricted())
	if build, record := p.renderer.Units.get(key, request.Files, p.renderer.Equivalence); build != nil {
		p.files.Merge(record)
		return build, nil
	}
	request.Files = request.Files.ForkWithDigests()
	// Directories are built in parallel, so each gets a pass of its own.
	own := &pass{job: p.job, vault: p.vault, helm: p.helm}
	build, err := own.buildDirectory(ctx, request)
	p.files.Merge(request.Files)
	if err != nil {
		return &flux.Build{Inputs: request.Files.Touched()}, err
	}
	// Only a build that depends on nothing but plain files is kept.
	if len(build.BeyondFlux) == 0 && !slices.ContainsFunc(request.Files.Contents(), secret.IsEncrypted) {
		p.renderer.Units.put(key, request.Files, build)
	}
	return build, nil
}

// buildDirectory gives exactly Flux's result for a directory that Flux can build.
// One with charts or plugins is built as any other target.
func (p *pass) buildDirectory(ctx context.Context, request flux.BuildRequest) (*flux.Build, error) {
	k, err := request.Load(ctx)
	if err != nil {
		return nil, err
	}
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
