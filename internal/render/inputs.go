package render

import (
	"bytes"
	"context"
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
}

// Inputs finds what a target would read, without rendering it or using a key.
func (r Renderer) Inputs(ctx context.Context, t config.Target) Inputs {
	j := r.newJob(t)
	kind, path, err := j.detect()
	complete := false
	followsAny := false
	switch {
	case err != nil:
	case t.Recursive:
		complete, followsAny = j.listClusterInputs(ctx)
	case kind == cluster.FromKustomization:
		complete = j.listKustomizationInputs(ctx, path)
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
	read := map[string]bool{}
	record, _ := j.files.Record()
	for _, name := range workspace.FilesRead(record) {
		read[filepath.Join(t.Root, name)] = true
	}
	complete = complete && j.files.Repeatable()
	return Inputs{Kind: kind, Read: read, Paths: j.files.Touched(), Complete: complete, FollowsAny: followsAny}
}

// mayExpand reports whether a render may read the chart of a HelmRelease, given the files that are on record.
func (j *job) mayExpand() bool {
	mentionsRelease := func(data []byte) bool { return bytes.Contains(manifest.UTF8(data), []byte("HelmRelease")) }
	return j.ExpandHelmReleases && (!j.InspectsReleases() || slices.ContainsFunc(j.files.Contents(), mentionsRelease))
}

func (j *job) listClusterInputs(ctx context.Context) (complete, followsAny bool) {
	j.listsOnly = true
	j.files = j.files.Offline()
	p := j.newPass(j.renderer.Keys.Vault(secret.Placeholder))
	p.helm.Cluster = func() (helm.Cluster, error) { return nil, nil }
	err := p.planCluster(ctx)
	if p.planned == (flux.Plan{}) {
		return false, false
	}
	if j.ExpandHelmReleases {
		// This reads the charts that are in the work tree.
		p.planned.Digests(ctx, "")
	}
	// Without its keys, a Kustomization that depends on an encrypted variable cannot be followed.
	return err == nil && !p.planned.IsBlocked(), p.planned.FollowsAny()
}

// listKustomizationInputs reports false if a build may read more than is now on record.
func (j *job) listKustomizationInputs(ctx context.Context, dir string) bool {
	charts, complete := kustomization.ListInputs(ctx, j.files, dir)
	return j.listCharts(ctx, charts) && complete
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
