package pipeline

import (
	"cmp"
	"context"
	"slices"

	"gitops-build/internal/cluster"
	"gitops-build/internal/committed"
	"gitops-build/internal/config"
	"gitops-build/internal/fault"
	"gitops-build/internal/render"
	"gitops-build/internal/report"
)

// Generate brings the targets' files of generated values up to date: all of them, or none.
// It returns a line for each change.
func (s *Session) Generate(ctx context.Context, rotation render.Rotation) (report.Run, []string) {
	if err := s.refusePlaceholders("generate"); err != nil {
		return failed(commandGenerate, err), nil
	}
	if !slices.ContainsFunc(s.project.Targets, func(t config.Target) bool { return t.Generated != "" }) {
		return failed(commandGenerate, fault.Errorf("there is no file to record the values in").
			WithFix("give --generated PATH, or set generated in %s", config.FileName)), nil
	}
	release, err := s.lockFiles(ctx, func(t config.Target) string { return t.Generated })
	if err != nil {
		return failed(commandGenerate, err), nil
	}
	defer release()
	store := s.committed()
	r := s.start(commandGenerate)
	files := each(ctx, r, func(ctx context.Context, t *targetRun) (committed.GeneratedFile, error) {
		if t.Generated == "" {
			return committed.GeneratedFile{}, nil
		}
		generation, err := s.renderer.Generate(ctx, t.Target, rotation)
		if err != nil {
			return committed.GeneratedFile{}, err
		}
		// What is still unstable comes from a plugin or a post-renderer.
		if err := t.checkRendered(ctx, cluster.NewIndex(generation.State)); err != nil {
			return committed.GeneratedFile{}, err
		}
		return store.EncryptGenerated(t.Target, generation)
	})
	s.noteUnchecked(r, s.selection)
	if r.hasFailed() {
		return r.report(), nil
	}
	if err := cmp.Or(committed.CheckRotated(rotation.Objects, files), store.CheckRenamed(files)); err != nil {
		return r.finish(err), nil
	}
	changes, err := store.WriteGenerated(files)
	return r.finish(err), changes
}
