package kustomize

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"

	"gitops-build/internal/manifest"
	"gitops-build/internal/render/env"
	"gitops-build/internal/workspace"
)

// survey visits the kustomization in dir and its local bases and components,
// without building them. It reports whether it saw them all.
func survey(r *workspace.Reader, dir, namespace string, parents []string, visit func(f *file, namespace string)) bool {
	kind, dir, err := r.Stat(dir)
	if err != nil || kind != workspace.Dir || slices.Contains(parents, dir) {
		return err == nil && kind == workspace.File
	}
	f, err := readFile(r, dir)
	if err != nil {
		return false
	}
	namespace = cmp.Or(f.Namespace, namespace)
	complete := true
	for _, entry := range slices.Concat(f.Resources, f.Components) {
		if isRemote(entry) || !survey(r, env.Join(dir, entry), namespace, append(slices.Clip(parents), dir), visit) {
			complete = false
		}
	}
	visit(f, namespace)
	return complete
}

// renderAhead renders charts in parallel, so that kustomize, which takes them
// one at a time, finds them done. Errors wait for kustomize to meet them. The
// result waits for the work in hand and drops the rest.
func renderAhead(ctx context.Context, e *env.Env, dir string) (stop func()) {
	var entries []chartEntry
	survey(e.Files, dir, "", nil, func(f *file, namespace string) { entries = append(entries, f.charts(namespace)...) })
	if len(entries) < 2 {
		return func() {}
	}
	queue := make(chan chartEntry, len(entries))
	for _, entry := range entries {
		queue <- entry
	}
	close(queue)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for entry := range queue {
				if ctx.Err() == nil {
					_, _ = entry.render(ctx, e)
				}
			}
		})
	}
	return func() {
		for range queue { //nolint:revive // Draining is the work.
		}
		workers.Wait()
	}
}

// Touch looks at every file that a build of dir depends on, without building it,
// so that e.Files has a record of them. It reports false if it cannot be sure.
func Touch(ctx context.Context, e *env.Env, dir string) bool {
	sure := true
	complete := survey(e.Files, dir, "", nil, func(f *file, _ string) {
		paths := []string{f.OpenAPI["path"]}
		for _, field := range f.yamlFiles() {
			paths = append(paths, *field)
		}
		for _, generators := range f.generators() {
			for _, args := range generators {
				paths = append(paths, args.EnvSources...)
				for _, source := range args.FileSources {
					_, path := keyAndPath(source)
					paths = append(paths, path)
				}
			}
		}
		for _, entry := range f.charts("") {
			paths = append(paths, entry.valuesFiles()...)
			sure = entry.touch(ctx, e) && sure
		}
		for _, entry := range slices.Concat(f.Generators, f.Transformers, f.Validators) {
			named, ok := f.pluginPaths(entry)
			paths, sure = append(paths, named...), sure && ok
		}
		for _, path := range paths {
			if _, _, err := f.reader.Stat(env.Join(f.dir, path)); err != nil || isRemote(path) {
				sure = false
			}
		}
	})
	return complete && sure
}

func (c chartEntry) touch(ctx context.Context, e *env.Env) bool {
	local, err := c.localCopy()
	if err == nil && local == "" {
		return e.Charts.IsSettled(c.ref())
	}
	if err == nil {
		_, err = e.Charts.Local(ctx, c.in.reader, local)
	}
	return err == nil
}

// pluginPaths returns the files that an entry's plugins may read, if that can be told.
func (f *file) pluginPaths(entry string) ([]string, bool) {
	data := []byte(entry)
	if !isInline(entry) {
		var err error
		if data, err = f.reader.ReadFile(env.Join(f.dir, entry)); err != nil {
			return nil, false
		}
	}
	nodes, err := parseConfigs(entry, data)
	var paths []string
	for _, node := range nodes {
		fields, mapErr := node.Map()
		switch {
		case isKsops(node):
			spec, _ := parseKsops(node)
			paths = append(paths, spec.paths()...)
		case mapErr != nil || node.GetApiVersion() != konfig.BuiltinPluginApiVersion || node.GetKind() == "HelmChartInflationGenerator":
			return nil, false
		default:
			// Any text in a built-in plugin's config may be a path.
			manifest.Walk(fields, func(_ manifest.Path, scalar any) {
				if text, ok := scalar.(string); ok && !isInline(text) {
					_, path := keyAndPath(text)
					paths = append(paths, text, path)
				}
			})
		}
	}
	return paths, err == nil
}
