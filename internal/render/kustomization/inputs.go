package kustomization

import (
	"context"

	"gitops-build/internal/httpclient"
	"gitops-build/internal/workspace"
)

// ListInputs looks at every file that a build of dir depends on, so that files has
// a record of them. It uses no network, and leaves it to the caller to look at
// the charts that it returns. complete is false if a build may read more.
func ListInputs(ctx context.Context, files *workspace.Reader, dir string) (charts []Chart, complete bool) {
	top, err := load(ctx, files.Offline(), dir)
	if top == nil {
		return nil, false
	}
	charts, complete = top.Inputs()
	return charts, complete && err == nil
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
