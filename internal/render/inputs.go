package render

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/flux"
	"gitops-build/internal/render/helm"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/secret"
	"gitops-build/internal/workspace"
)

// Inputs is what a target's render depends on.
type Inputs struct {
	Kind cluster.SourceKind
	// Paths maps each real path to whether all that is under it counts too.
	Paths map[string]bool
	// Complete is false if the render may also depend on something else.
	Complete bool
	// Read holds the files among them that were read.
	Read map[string]bool
	// FollowsAny is true if a recursive target leads to a Kustomization whose directory is in the repository.
	FollowsAny bool
	// DefinesRoot is true if a Kustomization or a FluxInstance of a recursive target has the target as its path.
	DefinesRoot bool
	// IsPastLimit is true if a recursive target is too large to follow. The two fields above are then false.
	IsPastLimit bool
	// UnavailablePaths lists the paths of a recursive target's Kustomizations whose sources are not available.
	UnavailablePaths []string
	// NeedsMoreThanFlux is true if a kustomization has charts or plugins.
	NeedsMoreThanFlux bool
}

// Inputs finds what a target would read, without rendering it or using a key.
func (r Renderer) Inputs(ctx context.Context, t config.Target) Inputs {
	j := r.newJob(t)
	kind, path, err := j.detect()
	complete := false
	inputs := Inputs{Kind: kind, Read: map[string]bool{}}
	switch {
	case err != nil:
	case t.Recursive:
		complete = j.listClusterInputs(ctx, &inputs)
	case kind == cluster.FromKustomization:
		listing := kustomization.ListInputs(ctx, j.files, path)
		inputs.NeedsMoreThanFlux = listing.IsBeyondFlux
		complete = j.listCharts(ctx, listing.Charts) && listing.IsComplete
	case kind == cluster.FromChart:
		complete = j.listChartInputs(ctx, path)
	case t.IsLocal():
		_, err = j.newPass(r.Keys.Vault(secret.Placeholder)).load(ctx)
		complete = err == nil
	}
	if rules := t.SOPSConfig(); rules != "" {
		_, err := j.files.ReadFile(rules)
		complete = complete && err == nil
	}
	if t.Generated != "" {
		_, err := j.readGenerated()
		complete = complete && err == nil
	}
	complete = complete && !j.mayExpand() && len(t.WithObjects) == 0
	record, _ := j.files.Record()
	for _, name := range workspace.FilesRead(record) {
		inputs.Read[filepath.Join(t.Root, name)] = true
	}
	inputs.Paths = j.files.Touched()
	inputs.Complete = complete && j.files.Repeatable()
	return inputs
}

// mayExpand reports whether a render may read the chart of a HelmRelease, given the files that are on record.
func (j *job) mayExpand() bool {
	mentionsRelease := func(data []byte) bool { return bytes.Contains(manifest.UTF8(data), []byte("HelmRelease")) }
	return j.ExpandHelmReleases && (!j.InspectsReleases() || slices.ContainsFunc(j.files.Contents(), mentionsRelease))
}

// listClusterInputs fills in what only a cluster has.
func (j *job) listClusterInputs(ctx context.Context, inputs *Inputs) (complete bool) {
	j.listsOnly = true
	j.files = j.files.Offline()
	p := j.newPass(j.renderer.Keys.Vault(secret.Placeholder))
	p.helm.Cluster = func() (helm.Cluster, error) { return nil, nil }
	err := p.planCluster(ctx)
	inputs.IsPastLimit = errors.Is(err, flux.ErrPastLimit)
	if p.planned == (flux.Plan{}) {
		return false
	}
	if j.ExpandHelmReleases {
		p.planned.ReadLocalCharts(ctx)
	}
	inputs.FollowsAny = p.planned.FollowsAny()
	inputs.DefinesRoot = p.planned.DefinesRoot()
	inputs.UnavailablePaths = p.planned.UnavailablePaths()
	// What is downloaded may lead back to this repository.
	mayFetch := j.FetchSources && len(inputs.UnavailablePaths) > 0
	// Without its keys, a Kustomization that depends on an encrypted variable cannot be followed.
	return err == nil && !p.planned.IsBlocked() && !mayFetch
}

func (j *job) listCharts(ctx context.Context, charts []kustomization.Chart) bool {
	complete := true
	for _, entry := range charts {
		isLocal, err := entry.IsLocal()
		if isLocal {
			_, err = j.renderer.Charts.Local(ctx, entry.Files(), entry.Dir())
		}
		complete = complete && err == nil && (isLocal || refOf(entry).IsSettled(j.renderer.Lock.File))
	}
	return complete
}

func (j *job) listChartInputs(ctx context.Context, path string) bool {
	paths := slices.Clone(j.Values)
	for _, argument := range j.SetFile {
		note := helm.SetFile(func(path string) ([]byte, error) {
			paths = append(paths, path)
			return nil, nil
		})
		if note(argument, manifest.Map{}) != nil {
			return false
		}
	}
	for _, step := range j.postRenderers() {
		if step.Kustomize == nil {
			return false
		}
		for _, patch := range step.Kustomize.Patches {
			if patch.Path != "" {
				paths = append(paths, patch.Path)
			}
		}
	}
	for _, path := range paths {
		if httpclient.IsURL(path) || path == workspace.Stdin {
			return false
		}
		if _, err := j.files.ReadFile(path); err != nil {
			return false
		}
	}
	if j.Repo != "" {
		return j.ref().IsSettled(j.renderer.Lock.File)
	}
	_, err := j.renderer.Charts.Local(ctx, j.files, path)
	return err == nil
}
