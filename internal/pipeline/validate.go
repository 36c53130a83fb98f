package pipeline

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"gitops-build/internal/catalog"
	"gitops-build/internal/check"
	"gitops-build/internal/check/validate"
	"gitops-build/internal/cluster"
	"gitops-build/internal/config"
	"gitops-build/internal/finding"
	"gitops-build/internal/git"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/render"
	"gitops-build/internal/verify"
)

// validate runs the checks of the Admission phase. It is a stage of its own, since the CRDs of one target serve all.
func (s *Session) validate(ctx context.Context, r *run, all []sides) {
	s.renderRelated(ctx, r, all)
	repository := check.RepositoryInput{
		Schemas: validate.NewSchemas(s.renderer.Cache), GitIgnored: s.gitIgnored(ctx), Gained: gainedBy(all),
		Bootstraps: s.bootstraps(ctx),
		Targets:    sync.OnceValue(func() []*cluster.State { return s.allStates(ctx, r, all) }),
	}
	for _, rendered := range all {
		repository.CRDs = append(repository.CRDs, crdsOf(rendered.after)...)
		repository.EarlierCRDs = append(repository.EarlierCRDs, crdsOf(rendered.before)...)
	}
	unnamed := s.crdsOfUnnamed(ctx, r, all)
	repository.CRDs = append(repository.CRDs, unnamed...)
	repository.EarlierCRDs = append(repository.EarlierCRDs, unnamed...)
	outside := &outsideReader{renderer: s.renderer}
	catalogs := &memo.Map[string, *catalog.Catalog]{}
	r.do(ctx, func(ctx context.Context, t *targetRun) error {
		rendered := all[t.index]
		pass := check.Pass{Repository: repository, Comparison: rendered.comparison}
		objects := outside.of(ctx, t.Target)
		pass.After = rendered.indexOf(rendered.after, objects.set)
		pass.Repository.Unread = objects.unread
		if rendered.before != nil {
			// What could not be read then is no concern now.
			pass.Before = rendered.indexOf(rendered.before, outside.of(ctx, rendered.beforeTarget).set)
		}
		pass.Repository.Catalog = s.catalogOf(t.Target, catalogs)
		files := s.renderer.Reader(t.Target)
		pass.Repository.ReadFile = func(name string) ([]byte, error) {
			return files.ReadFile(filepath.Join(t.Root, name))
		}
		return t.check(ctx, check.Admission, pass)
	})
}

// catalogOf returns a target's schema locations, or nil. Targets that have the same share one among known.
func (s *Session) catalogOf(t config.Target, known *memo.Map[string, *catalog.Catalog]) *catalog.Catalog {
	if len(t.SchemaLocations) == 0 {
		return nil
	}
	key := fmt.Sprint(t.Root, t.SchemaLocations, t.KubeVersion, t.Mirrors)
	found, _ := known.Do(key, func() (*catalog.Catalog, error) {
		// A location on the command line may be anywhere.
		t.AllowedPaths = slices.Clone(t.AllowedPaths)
		for _, location := range t.SchemaLocations {
			if slices.Contains(t.AllowedPaths, filepath.Clean(location)) {
				t.AllowedPaths = append(t.AllowedPaths, catalog.Directory(location))
			}
		}
		return &catalog.Catalog{
			Locations: t.SchemaLocations, KubeVersion: t.KubeVersion,
			Files: s.renderer.Reader(t), Store: s.renderer.Charts.Store,
		}, nil
	})
	return found
}

// gainedBy returns the objects that a change adds to plain targets.
func gainedBy(all []sides) map[manifest.ID]bool {
	gained := map[manifest.ID]bool{}
	for _, rendered := range all {
		for _, change := range rendered.comparison.Changes {
			if change.Type == verify.Added && rendered.after.Root().Kind != cluster.Kustomization {
				gained[validate.NeedOf(change.ID)] = true
			}
		}
	}
	return gained
}

func crdsOf(state *cluster.State) manifest.Set {
	if state == nil {
		return nil
	}
	return state.Objects.CRDs()
}

// gitIgnored asks Git once, and only if a check wants to know.
func (s *Session) gitIgnored(ctx context.Context) func() (git.Ignored, error) {
	return sync.OnceValues(func() (git.Ignored, error) {
		if s.gitTop == "" {
			return nil, nil
		}
		return git.Repo{Top: s.gitTop}.Ignored(ctx)
	})
}

// bootstraps looks in the files of Helmfile and Terraform, once for each namespace.
func (s *Session) bootstraps(ctx context.Context) func(namespace string) string {
	var files memo.Map[string, string]
	return func(namespace string) string {
		file, _ := files.Do(namespace, func() (string, error) {
			if s.gitTop == "" {
				return "", nil
			}
			setting := `namespace *[:=] *"?` + regexp.QuoteMeta(namespace) + `"?[[:space:]]*$`
			return git.Repo{Top: s.gitTop}.FileWith(ctx, setting, "*helmfile*", "*.tf"), nil
		})
		return file
	}
}

// outsideReader reads --with-objects once for all the targets that have the same.
type outsideReader struct {
	renderer render.Renderer
	read     memo.Map[string, outsideObjects]
}

type outsideObjects struct {
	set    manifest.Set
	unread finding.List
}

// of returns the objects of a target's --with-objects, and a finding for each path that is unread.
func (o *outsideReader) of(ctx context.Context, t config.Target) outsideObjects {
	key := fmt.Sprint(t.Root, t.WithObjects, t.Substitute, t.KubeVersion, t.NoExec)
	outside, _ := o.read.Do(key, func() (outsideObjects, error) {
		set, unread := o.renderer.Outside(ctx, t)
		return outsideObjects{set, unread}, nil
	})
	return outside
}

// afterSides returns the sides of targets that have no base. stateOf gives a target's State, or nil.
func afterSides[T any](results []T, stateOf func(T) *cluster.State) []sides {
	all := make([]sides, len(results))
	for i, result := range results {
		all[i].after = stateOf(result)
	}
	return all
}
