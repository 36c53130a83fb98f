package pipeline

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/host"
	"gitops-build/internal/render"
	"gitops-build/internal/report"
)

// PostRender patches the objects on standard input, which the Session's one
// target stands for, with files of patches and then a kustomize Component.
func (s *Session) PostRender(ctx context.Context, patchFiles []string, component string, stream io.Writer) report.Run {
	r := s.start(commandPostRender)
	r.do(ctx, func(ctx context.Context, t *targetRun) error {
		t.outcome.Label = "post-render"
		changes, dirs, err := readChanges(host.From(ctx), patchFiles, component)
		if err != nil {
			return err
		}
		settings := t.Target
		settings.AllowedPaths = slices.Concat(t.AllowedPaths, dirs)
		state, err := s.renderer.PostRender(ctx, settings, changes)
		if err != nil {
			return err
		}
		// An empty stream most often means that the command before us in a pipe has failed, so it is not passed on.
		if err := t.checkRendered(ctx, cluster.NewIndex(state)); err != nil || t.outcome.Findings.Blocking() {
			return err
		}
		return writeStream(stream, state.Objects)
	})
	return r.report()
}

// readChanges returns the changes that the command line names, and the directories that they may read.
func readChanges(h host.Host, patchFiles []string, component string) (changes render.Stream, dirs []string, _ error) {
	if len(patchFiles) == 0 && component == "" {
		return changes, nil, fault.Errorf("there is nothing to apply").WithFix("give --patches FILE or --kustomize DIR")
	}
	for _, file := range patchFiles {
		patches, err := config.ReadPatches(file, h.Path(file))
		if err != nil {
			return changes, nil, err
		}
		changes.Patches = append(changes.Patches, render.NamedPatches{Name: file, Patches: patches})
		dirs = append(dirs, disk.Real(filepath.Dir(h.Path(file))))
	}
	if component != "" {
		changes.Component = disk.Real(h.Path(component))
		dirs = append(dirs, changes.Component)
	}
	return changes, dirs, nil
}
