package kustomization

import (
	"context"

	"gitops-build/internal/disk"
	"gitops-build/internal/httpclient"
	"gitops-build/internal/workspace"
)

// Listing is what a look at a tree's files tells.
type Listing struct {
	Charts []Chart
	// IsComplete is false if a build may read more. IsBeyondFlux is true if the tree has charts or plugins.
	IsComplete, IsBeyondFlux bool
}

// ListInputs looks at every file that a build of dir depends on, so that files has a record of them. It uses no
// network, and leaves it to the caller to look at the charts.
func ListInputs(ctx context.Context, files *workspace.Reader, dir string) Listing {
	top, err := load(ctx, files.Offline(), dir)
	if top == nil {
		return Listing{}
	}
	charts, complete := top.Inputs()
	return Listing{Charts: charts, IsComplete: complete && err == nil, IsBeyondFlux: len(top.BeyondFlux()) > 0}
}

// Inputs looks at the values files of a loaded tree, and returns its charts. complete is false if a render may read more.
func (k *Kustomization) Inputs() (charts []Chart, complete bool) {
	complete = true
	k.Walk(func(k *Kustomization, _ string) {
		for _, step := range k.Steps() {
			if _, isProgram := step.Action.(Program); isProgram {
				complete = false
			}
		}
		complete = complete && !k.HasPluginBases()
	})
	charts = k.Charts(false)
	for _, chart := range charts {
		for _, reference := range chart.ValuesFiles() {
			_, _, err := chart.Files().Stat(workspace.Join(chart.In.Dir, reference))
			complete = complete && err == nil && !httpclient.IsURL(reference)
		}
	}
	return charts, complete
}

// ReachesOutside reports whether the kustomization in a directory, or one beneath it that it lists, has a resource elsewhere.
func ReachesOutside(files *workspace.Reader, top string) (bool, error) {
	for queue, seen := []string{top}, map[string]bool{top: true}; len(queue) > 0; queue = queue[1:] {
		path, err := Find(files, queue[0])
		if err != nil || path == "" {
			return false, err
		}
		data, err := files.ReadFile(path)
		if err != nil {
			return false, err
		}
		s, err := parseMaybeEmpty(files.Name(path), data)
		if err != nil {
			return false, err
		}
		for _, resource := range s.Resources {
			next := workspace.Join(queue[0], resource)
			if isAddress(resource) || !disk.Within(top, next) {
				return true, nil
			}
			if kind, _, _ := files.Stat(next); kind == workspace.Dir && !seen[next] {
				queue, seen[next] = append(queue, next), true
			}
		}
	}
	return false, nil
}
