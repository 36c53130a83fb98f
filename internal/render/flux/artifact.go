package flux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/git"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

// artifactRules says which files source-controller puts in the artifact that it makes from a checkout.
type artifactRules struct {
	ignore string
	// sparse holds the only paths that are checked out, or is empty.
	sparse          []string
	skipsSubmodules bool
	includes        []include
}

// include is a part of another GitRepository's artifact.
type include struct {
	source           manifest.ID
	fromPath, toPath string
}

// rulesOf returns those of a source's definition, which may be nil.
func rulesOf(object *appliedObject) artifactRules {
	if object == nil {
		return artifactRules{}
	}
	id := object.ID()
	spec := manifest.GetMap(object.Fields, "spec")
	rules := artifactRules{
		ignore:          manifest.GetString(spec, "ignore"),
		skipsSubmodules: id.Kind == sourcev1.GitRepositoryKind && spec["recurseSubmodules"] != true,
	}
	for _, kept := range manifest.GetList(spec, "sparseCheckout") {
		rules.sparse = append(rules.sparse, cleanPath(fmt.Sprint(kept)))
	}
	for _, entry := range manifest.GetMaps(spec, "include") {
		name := manifest.GetString(entry, "repository", "name")
		rules.includes = append(rules.includes, include{
			source:   sourceID(sourcev1.GitRepositoryKind, id.Namespace, name),
			fromPath: cleanPath(manifest.GetString(entry, "fromPath")),
			toPath:   cleanPath(cmp.Or(manifest.GetString(entry, "toPath"), name)),
		})
	}
	return rules
}

// cleanPath returns a path within a source, which is "" for its top.
func cleanPath(written string) string { return strings.TrimPrefix(path.Clean("/"+written), "/") }

// checkoutAt returns all the files of a directory on disk.
func (f *Reconciler) checkoutAt(dir string) sourceFolder {
	return sourceFolder{files: f.Files, dir: dir, key: dir}
}

// artifactAt returns what a source takes of a directory on disk. object is the source's definition, or nil.
func (r *round) artifactAt(dir string, object *appliedObject) (sourceFolder, error) {
	rules := rulesOf(object)
	if r.isPublished() {
		// Flux gets the directories already built, so it does not matter what the source would check out.
		rules.sparse = nil
		rules.skipsSubmodules = false
	}
	return r.artifactOf(r.checkoutAt(dir), rules)
}

// artifactOf returns a checkout without the files that Flux leaves out. Its includes come when it is completed.
func (r *round) artifactOf(checkout sourceFolder, rules artifactRules) (sourceFolder, error) {
	// An empty file keeps the place of each include, so that a scan of the directory above it finds it.
	places := map[string]workspace.Copy{}
	for _, included := range rules.includes {
		places[path.Join(included.toPath, ".included")] = workspace.Copy{}
	}
	artifact, err := r.filter(checkout, rules, places, false)
	if len(rules.includes) > 0 {
		artifact.complete = func(ctx context.Context, c completion) (sourceFolder, error) {
			return r.withIncludes(ctx, c, checkout, rules)
		}
	}
	return artifact, err
}

// maxIncludeDepth is far more than a chain of includes needs.
const maxIncludeDepth = 8

func (r *round) withIncludes(
	ctx context.Context, c completion, checkout sourceFolder, rules artifactRules,
) (sourceFolder, error) {
	if c.depth++; c.depth > maxIncludeDepth {
		return sourceFolder{}, fault.Errorf("its sources include each other in a cycle").WithFix("remove one include")
	}
	copies := map[string]workspace.Copy{}
	for _, included := range rules.includes {
		source, err := r.filesOf(included.source)
		if err == nil {
			source, err = source.read(ctx, c, func(s sourceFolder) error { return included.copy(s, copies) })
		}
		if err != nil || source.absence != "" {
			return sourceFolder{absence: source.absence, isDownloadable: source.isDownloadable}, err
		}
		checkout.key += "\x00" + source.key
		checkout.isFetched = checkout.isFetched || source.isFetched
	}
	return r.filter(checkout, rules, copies, true)
}

func (i include) copy(from sourceFolder, into map[string]workspace.Copy) error {
	kind, top, err := from.files.Stat(from.join(i.fromPath))
	switch {
	case err != nil:
		return err
	case kind == workspace.File:
		into[i.toPath] = from.copyOf(top)
		return nil
	case kind != workspace.Dir:
		return fault.Errorf("its source includes %s of %s, which does not have it", i.fromPath, nameOf(i.source)).
			WithFix("correct fromPath")
	}
	files, err := from.filesIn(top)
	for _, file := range files {
		into[path.Join(i.toPath, disk.Rel(top, file))] = from.copyOf(file)
	}
	return err
}

// filter adds copies to a checkout, and hides what the rules leave out.
func (f *Reconciler) filter(
	checkout sourceFolder, rules artifactRules, copies map[string]workspace.Copy, hasIncludes bool,
) (sourceFolder, error) {
	key := fmt.Sprintf("%s\x00%q %t %q", checkout.key, fmt.Sprint(rules), hasIncludes, slices.Sorted(maps.Keys(copies)))
	return f.folders.Do(key, func() (sourceFolder, error) {
		omitted, err := rules.omissionsFrom(checkout)
		if err != nil {
			return sourceFolder{}, err
		}
		omitted.hasIncludes = hasIncludes
		files := checkout.files
		if len(copies) > 0 {
			files = files.WithCopies(checkout.dir, copies)
		}
		artifact := checkout
		artifact.key = key
		artifact.ignore = workspace.NewSourceIgnore(files.Filtered(key, omitted.hides), checkout.dir, rules.ignore)
		artifact.files = files.Filtered(key, func(path, resolved string, kind workspace.Kind) (string, error) {
			if reason, err := omitted.hides(path, resolved, kind); reason != "" || err != nil {
				return reason, err
			}
			return artifact.ignore.Hides(path, resolved, kind)
		})
		return artifact, nil
	})
}

// omissions is what source-controller does not check out.
type omissions struct {
	artifactRules
	top         string
	submodules  []string
	hasIncludes bool
}

func (rules artifactRules) omissionsFrom(checkout sourceFolder) (omissions, error) {
	o := omissions{artifactRules: rules, top: checkout.dir}
	if !rules.skipsSubmodules {
		return o, nil
	}
	modules, err := checkout.files.ReadFile(checkout.join(".gitmodules"))
	if errors.Is(err, fs.ErrNotExist) {
		return o, nil
	} else if err != nil {
		return o, err
	}
	o.submodules, err = git.SubmodulePaths(modules)
	return o, err
}

// hides is a workspace.Filter.
func (o omissions) hides(at, _ string, kind workspace.Kind) (string, error) {
	if len(o.sparse)+len(o.submodules)+len(o.includes) == 0 || at == o.top || !disk.Within(o.top, at) {
		return "", nil
	}
	name := disk.Rel(o.top, at)
	isBeneath := func(dir string) bool { return dir == "" || strings.HasPrefix(name+"/", dir+"/") }
	leadsTo := func(dir string) bool { return kind == workspace.Dir && strings.HasPrefix(dir, name+"/") }
	// Flux's Git library takes an entry of sparseCheckout for the start of a path, and not for a directory.
	isKept := func(start string) bool { return strings.HasPrefix(name, start) || leadsTo(start) }
	for _, included := range o.includes {
		switch {
		case isBeneath(included.toPath) && !o.hasIncludes && path.Base(name) != ".sourceignore":
			return "", errIncluded
		case isBeneath(included.toPath) || leadsTo(included.toPath):
			return "", nil
		}
	}
	switch {
	case kind == workspace.Missing:
	case slices.ContainsFunc(o.submodules, isBeneath):
		return "it is in a submodule, and the source does not set recurseSubmodules", nil
	case len(o.sparse) > 0 && !slices.ContainsFunc(o.sparse, isKept):
		return "the source's sparseCheckout leaves it out", nil
	}
	return "", nil
}
