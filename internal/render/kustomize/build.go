// Package kustomize builds kustomizations with kustomize's own library. It
// gives that library a file system of ours, in which each kustomization has its
// charts already rendered, its secrets decrypted, and its plugins routed back
// through this process.
package kustomize

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"gitops-build/internal/manifest"
	"gitops-build/internal/plugin"
	"gitops-build/internal/render/env"
)

// Build renders the kustomization in dir.
func Build(ctx context.Context, e *env.Env, dir string) ([]manifest.Draft, error) {
	defer renderAhead(ctx, e.Quiet(), dir)()
	start := func(*run) (string, error) { return dir, nil }
	filled, err := build(ctx, e, plan{fillNamespaces: !e.Raw}, start)
	if err != nil {
		return nil, err
	}
	if filled.mayHaveMovedReferences() {
		if err := filled.keepDefaultReferences(ctx, start); err != nil {
			return nil, err
		}
	}
	if filled.mayHaveLostReferences() {
		// What cannot be built without filling has no reference to lose.
		if bare, err := build(ctx, e.Quiet(), plan{}, start); err == nil {
			filled.takeReferences(bare)
		}
	}
	filled.reportConflicts()
	return filled.drafts(), ctx.Err()
}

// plan says how one run of kustomize is set up.
type plan struct {
	// fillNamespaces gives charts' objects their release's. With forgetIDs, patches find them only there.
	fillNamespaces, forgetIDs bool
	// mergeCRDs shows kustomize only the first of equal CRDs, for a patch that names one.
	mergeCRDs bool
	// keepSchemas shows kustomize the schemas of CRDs, which is slow.
	keepSchemas bool
	// alone keeps other runs out, for one that changes kustomize's global schema.
	alone bool
	// configs is for a run whose output configures plugins.
	configs bool
}

// errReplan stops a run that has found its plan to be wrong, and corrected it.
var errReplan = errors.New("the build must start again")

// globalSchema guards the OpenAPI schema that kustomize keeps in a global.
var globalSchema sync.RWMutex

// run is one run of kustomize. Kustomize works on one goroutine, and waits for
// a plugin while its handler runs; mu orders the two for the race detector.
type run struct {
	// ctx is kept because kustomize's file system interface takes none.
	ctx context.Context
	env *env.Env
	plan

	mu sync.Mutex
	// stack holds the kustomizations being built, outermost first.
	stack []*frame
	top   *file
	// entering is the folder whose kustomization is about to be read.
	entering string
	virtual  virtualFiles
	clones   []clone
	relay    *plugin.Relay
	// err is our own account of why the run failed.
	err error

	sources     sources
	schemas     map[string]*manifest.Schema
	valuesFiles map[string]bool
	// lastResource, lastPatches and lastPlugin are suspects for an error from kustomize.
	lastResource []manifest.Document
	lastPatches  []manifest.Draft
	lastPlugin   string

	// namesDefault is true if any input names the namespace "default".
	namesDefault bool

	results []result
}

// build runs kustomize on the folder that start returns.
func build(ctx context.Context, e *env.Env, p plan, start func(*run) (string, error)) (*run, error) {
	for {
		r := newRun(ctx, e, p)
		err := r.guarded(start)
		if !errors.Is(err, errReplan) {
			return r, err
		}
		p = r.plan
	}
}

func newRun(ctx context.Context, e *env.Env, p plan) *run {
	return &run{ctx: ctx, env: e, plan: p, schemas: map[string]*manifest.Schema{}, valuesFiles: map[string]bool{}}
}

func (r *run) guarded(start func(*run) (string, error)) error {
	if r.alone {
		globalSchema.Lock()
		defer globalSchema.Unlock()
		openapi.ResetOpenAPI()
		defer openapi.ResetOpenAPI()
	} else {
		globalSchema.RLock()
		defer globalSchema.RUnlock()
	}
	resources, err := r.kustomize(start)
	if err != nil {
		return err
	}
	return r.collect(resources)
}

func (r *run) kustomize(start func(*run) (string, error)) (resources resmap.ResMap, err error) {
	defer func() {
		if r.relay != nil {
			r.relay.Close()
		}
		// Kustomize panics on some malformed objects.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize cannot handle its input: %v", cause)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if err != nil || r.err != nil {
			err = r.explain(err)
		}
	}()
	dir, err := start(r)
	if err != nil {
		return nil, r.fail(err)
	}
	// Every plugin that kustomize sees is our relay, and every read comes to us.
	plugins := types.MakePluginConfig(types.PluginRestrictionsNone, types.BploUseStaticallyLinked)
	plugins.FnpLoadingOptions.EnableExec = true
	options := &krusty.Options{Reorder: krusty.ReorderOptionUnspecified, LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: plugins}
	return krusty.MakeKustomizer(options).Run(fileSystem{run: r}, dir)
}

// fail records the first reason why the run cannot go on. Kustomize buries
// errors in its own, or drops them.
func (r *run) fail(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.err = err
	}
	return err
}

// needSchemas is called for anything that could read or change a CRD's schema.
func (r *run) needSchemas() error {
	r.keepSchemas = true
	if len(r.schemas) > 0 {
		return errReplan
	}
	return nil
}
