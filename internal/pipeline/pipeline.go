// Package pipeline runs targets through the stages, in parallel. It has one
// method for each command.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"gitops-build/internal/cache"
	"gitops-build/internal/chart"
	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/host"
	"gitops-build/internal/memo"
	"gitops-build/internal/oci"
	"gitops-build/internal/render"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/report"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// Options holds the settings of a whole run.
type Options struct {
	// Jobs is how many targets run at once. 0 means one for each CPU.
	Jobs int
	// CacheDir is the directory of the chart store and the render cache, or "" for the usual one.
	CacheDir                 string
	NoCache, Offline, Locked bool
	NoDecrypt                bool
	// DecryptionOrder lists the types of SOPS key to try first, with commas between them.
	DecryptionOrder string
	// Access says how to reach registries. Its Creds are for artifacts, not charts.
	Access oci.Access
	// Progress, if not nil, is told each time a target is done.
	Progress func(done, total int)
}

// The most that the two caches hold.
const (
	renderCacheLimit = 512 << 20
	chartStoreLimit  = 1 << 30
)

// Pipeline is one run over a project's targets.
type Pipeline struct {
	Options
	request  config.Request
	project  *config.Project
	renderer render.Renderer
	// untouched holds the names of the targets that need no render.
	untouched map[string]bool
	// changes is nil unless the run compares with a Git ref. read then holds the path of each input.
	changes *changeSet
	read    sync.Map
	heads   memo.Map[string, git.Head]
	// promotedRevision is nil unless the run promotes an artifact. Tags then name its commit, and not the checkout's.
	promotedRevision *string
	keys             memo.Map[string, *oci.SigningKey]
	gitIgnored       func() (git.Ignored, error)
	// subjects holds the renders that wait to be validated, by their outcome.
	subjects sync.Map
	outside  memo.Map[string, outsideObjects]
}

// New resolves the targets, and reads the lock.
func New(ctx context.Context, request config.Request, options Options) (*Pipeline, error) {
	if options.Jobs < 0 {
		return nil, fault.Errorf("--jobs cannot be %d", options.Jobs).WithFix("give 1 or more")
	}
	request.Checkouts = git.NewCheckouts(ctx)
	project, err := config.Resolve(request)
	if err != nil {
		return nil, err
	}
	lock, err := chart.ReadLock(project.Beside(chart.LockName))
	if err != nil {
		return nil, err
	}
	p := &Pipeline{Options: options, request: request, project: project}
	dir := cache.Dir(host.From(ctx), options.CacheDir)
	p.renderer = render.Renderer{
		Files: &workspace.Workspace{Stdin: host.From(ctx).Stdin, Offline: options.Offline, CAFiles: options.Access.CAFiles, SkipDigests: options.NoCache, Checkouts: request.Checkouts},
		Keys:  secret.NewKeys(options.DecryptionOrder), NoDecrypt: options.NoDecrypt, Builds: &render.SharedBuilds{},
		Charts: chart.NewSource(chart.Options{
			Store: cache.Open(dir, "charts"), Offline: options.Offline, Locked: options.Locked, LockErr: request.Checkouts.Explain(project.Beside(chart.LockName)),
			CAFiles: options.Access.CAFiles, Insecure: options.Access.Insecure, Provider: options.Access.Provider,
		}, lock),
		Remotes: sync.OnceValue(func() []string {
			if top := p.gitTop(); top != "" {
				return git.Repo{Top: top}.Remotes(ctx)
			}
			return nil
		}),
	}
	p.gitIgnored = sync.OnceValues(func() (git.Ignored, error) {
		if top := p.gitTop(); top != "" {
			return git.Repo{Top: top}.Ignored(ctx)
		}
		return nil, nil
	})
	if !options.NoCache {
		p.renderer.Cache = cache.Open(dir, "renders")
	}
	for _, t := range project.Targets {
		if name, ok := strings.CutPrefix(t.SignKey, oci.EnvKeyPrefix); ok && !slices.Contains(p.renderer.Withheld, name) {
			p.renderer.Withheld = append(p.renderer.Withheld, name)
		}
		if err := p.checkRecipients(t); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Close removes the run's clones, and keeps the caches within their limits.
func (p *Pipeline) Close() {
	p.renderer.Files.Close()
	p.renderer.Cache.Trim(renderCacheLimit)
	p.renderer.Charts.Store.Trim(chartStoreLimit)
}

// gitTop returns the top of the repository that holds the targets, or "".
func (p *Pipeline) gitTop() string {
	if targets := p.project.Targets; len(targets) > 0 && targets[0].IsLocal() && p.project.File == "" {
		return git.Top(targets[0].Path)
	}
	return git.Top(p.request.Dir)
}

// stage is the work on one target. It may fill in the outcome before it fails.
type stage func(ctx context.Context, i int, t config.Target, outcome *report.Target) error

// run starts a report with the first stage.
func (p *Pipeline) run(ctx context.Context, command report.Command, first stage) report.Run {
	run := report.Run{Command: command, Targets: make([]report.Target, len(p.project.Targets))}
	for i, t := range p.project.Targets {
		run.Targets[i] = report.Target{Name: t.Name, Path: t.DisplayPath, Label: t.Label, Root: t.Root, Skipped: p.untouched[t.Name]}
	}
	p.each(ctx, &run, first)
	p.noteUnchecked(&run)
	return run
}

// each takes every target that is not skipped through a stage, so that all
// failures are found and not just the first.
func (p *Pipeline) each(ctx context.Context, run *report.Run, work stage) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var done atomic.Int64
	p.parallel(len(run.Targets), func(i int) {
		if outcome := &run.Targets[i]; !outcome.Skipped && ctx.Err() == nil {
			outcome.Err = fault.Guard(func() error { return work(ctx, i, p.project.Targets[i], outcome) })
			// Runaway templates cannot be stopped, and use more memory with each moment.
			if errors.Is(outcome.Err, helm.ErrRunaway) {
				abort(fmt.Errorf("%s: %w", outcome.Label, outcome.Err))
			}
		}
		if p.Progress != nil {
			p.Progress(int(done.Add(1)), len(run.Targets))
		}
	})
	if cause := context.Cause(ctx); errors.Is(cause, helm.ErrRunaway) {
		run.Targets, run.Err = nil, cause
	} else if cause != nil {
		run.Targets, run.Err = nil, fault.Errorf("interrupted")
	}
}

func (p *Pipeline) parallel(n int, work func(i int)) {
	memo.Parallel(cmp.Or(p.Jobs, runtime.GOMAXPROCS(0)), n, work)
}
