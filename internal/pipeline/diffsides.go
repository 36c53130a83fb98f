package pipeline

import (
	"context"
	"slices"
	"sync"

	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/render"
)

// startBase starts to render a target of the base, and returns the renderer for its counterpart in the work
// tree. The two sides of a cluster run together, and do only once what is the same in both.
func (c *checkout) startBase(ctx context.Context, index int, t config.Target, own render.Renderer) (render.Renderer, func() (*render.Result, error)) {
	before, renderer := c.comparable(index, t), c.renderer
	if t.Recursive {
		renderer.Counterpart, own.Counterpart = render.NewCounterparts()
	}
	wait := sync.OnceValues(func() (result *render.Result, err error) {
		defer renderer.Counterpart.Close()
		err = fault.Guard(func() (err error) {
			result, err = renderer.Render(ctx, before)
			return err
		})
		return result, err
	})
	if t.Recursive {
		go wait() //nolint:errcheck // The caller gets the error from wait.
	}
	return own, wait
}

// comparable returns a target of the base with the settings under which it can be compared with t.
func (c *checkout) comparable(index int, t config.Target) config.Target {
	before := c.targets[index]
	// A values file that the command line names may be new, and so missing there.
	before.Values = slices.DeleteFunc(slices.Clone(before.Values), func(path string) bool {
		return (slices.Contains(before.AllowedPaths, path) || c.borrowsConfig) && isMissing(path)
	})
	// Flux follows a cluster's Kustomizations whether or not we did. Only for an artifact does that change the objects.
	if before.To == "" {
		before.Recursive = t.Recursive
	}
	if t.Recursive {
		// Nor does expanding, since a cluster's artifact keeps its HelmReleases.
		before.ExpandHelmReleases = t.ExpandHelmReleases
	}
	return before
}
