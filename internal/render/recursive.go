package render

import (
	"context"
	"errors"
	"slices"
	"sync"

	"gitops-build/internal/check"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/fluxobjects"
	"gitops-build/internal/git"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// followCluster returns the objects of the target's directory, and of each Flux Kustomization that follows from it.
func (p *pass) followCluster(ctx context.Context) ([]manifest.Draft, error) {
	p.renderer.Counterpart.awaitTurn()
	err := p.follow(ctx)
	p.renderer.Counterpart.endTurn()
	if err != nil {
		return nil, err
	}
	p.report(p.cluster.Findings(p.isPublished()))
	if p.ExpandHelmReleases {
		return p.expandHelmReleases(ctx, p.cluster.Drafts())
	}
	return p.cluster.Drafts(), nil
}

func (j *job) isPublished() bool { return j.To != "" }

// follow sets the pass's cluster. Folders are built in parallel, so each gets a pass of its own.
func (p *pass) follow(ctx context.Context) error {
	root, err := p.clusterRoot()
	if err != nil {
		return err
	}
	outside, err := p.helm.Cluster()
	if err != nil {
		return err
	}
	var passes sync.Map
	follower := flux.Follower{
		Files: p.files, Vault: p.vault, Root: root, Namespace: p.FluxNamespace, WorkTree: p.workTree(), Remotes: p.remotes,
		LocalSources: p.LocalSources.Map(), Outside: outside, Variables: p.variables(),
		Build: func(ctx context.Context, folder flux.Folder) (*flux.Build, error) {
			own := &pass{job: p.job, vault: p.vault, helm: p.helm}
			built, err := own.buildOrShare(ctx, folder)
			passes.Store(built, own)
			return built, err
		},
	}
	p.cluster, err = follower.Follow(ctx)
	for _, k := range p.cluster.Kustomizations {
		if own, ok := passes.LoadAndDelete(k.Build); ok {
			p.releases, p.ranPlugin = append(p.releases, own.(*pass).releases...), p.ranPlugin || own.(*pass).ranPlugin
		}
	}
	return err
}

func (j *job) clusterRoot() (string, error) {
	kind, path, err := j.detect()
	found := workspace.Missing
	if err == nil && j.IsLocal() {
		found, path, err = j.files.Stat(path)
	}
	if err == nil && (kind == Chart || found != workspace.Dir || len(j.ChartOnly) > 0) {
		err = fault.Errorf("--recursive needs the directory that Flux is bootstrapped on, and takes no settings of a chart").
			At(j.File, j.Line).WithFix("name a directory such as clusters/production, or drop recursive for this target")
	}
	return path, err
}

func (j *job) workTree() string {
	if top := git.Top(j.Root); top != "" && (top == j.Root || !j.Recursive) {
		return top
	}
	return j.Root
}

func (j *job) remotes() []string {
	if j.renderer.Remotes == nil {
		return nil
	}
	return j.renderer.Remotes()
}

// buildFolder gives exactly Flux's result for a directory that Flux can build. One with charts or plugins is built as any other target.
func (p *pass) buildFolder(ctx context.Context, folder flux.Folder) (*flux.Build, error) {
	k, err := folder.Load(ctx)
	if err != nil {
		return nil, err
	}
	build := &flux.Build{BeyondFlux: k.BeyondFlux(), Decrypted: k.EncryptedInputs()}
	if p.listsOnly && len(build.BeyondFlux) > 0 {
		charts, _ := k.Inputs()
		p.listCharts(ctx, charts)
		// A chart or a plugin may give more Kustomizations, whose inputs are then unknown.
		return nil, errors.New("its inputs are known only after a render")
	}
	charts := &chartRenderer{pass: p}
	defer charts.renderAhead(ctx, k)()
	options := p.kustomizeOptions(k, charts)
	options.AsKustomize, options.ForFlux, options.DecryptsSecretFiles = p.Raw || len(build.BeyondFlux) == 0, true, folder.Decrypts
	result, err := kustomize.Build(ctx, k, options)
	if err != nil {
		return nil, err
	}
	build.Drafts, build.Findings, build.MatchedPatches = result.Drafts, result.Findings, result.MatchedPatches
	if !options.AsKustomize {
		var findings finding.List
		if build.Drafts, findings, err = flux.Flatten(build.Drafts, p.omittedCRDs()); err != nil {
			return nil, err
		}
		build.Findings = slices.Concat(build.Findings, findings)
	}
	p.findings = build.Findings
	return build, p.blameEncryptedPatch(check.Applicable(build.Drafts, folder.Files.Contents, false))
}

// Cluster tells how the objects of a recursive target belong to its Kustomizations.
type Cluster struct {
	Kustomizations []fluxobjects.Kustomization
	Placeholders   []manifest.Placeholder
	// GuessedTop is the subdirectory at which the bootstrap source is assumed to start, or "".
	GuessedTop string
	// Built holds each directory's objects before Flux replaces its variables, and BuiltTrace where its
	// secrets are then. Only a target that is published has them.
	Built      manifest.Set
	BuiltTrace secret.Trace
}

func (p *pass) describeCluster(ctx context.Context) (*Cluster, error) {
	c := &Cluster{Kustomizations: p.cluster.Outline(), Placeholders: p.cluster.Placeholders(), GuessedTop: p.cluster.GuessedTop()}
	if !p.isPublished() {
		return c, nil
	}
	built := p.cluster.Built()
	var err error
	c.Built = manifest.Finish(built)
	c.BuiltTrace, err = p.traceSecrets(ctx, built, func(other *pass, _ []manifest.Draft) []manifest.Draft { return other.cluster.Built() })
	return c, err
}
