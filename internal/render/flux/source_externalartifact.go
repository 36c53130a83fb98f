package flux

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/disk"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

func init() { sources[sourcev1.ExternalArtifactKind] = externalArtifact{} }

// externalArtifact is a source that another controller fills. It can be read here if that is an ArtifactGenerator.
type externalArtifact struct{ clusterOnly }

func (a externalArtifact) files(r *round, id manifest.ID, object *appliedObject) (sourceFolder, error) {
	var makers []*generator
	for _, candidate := range r.lookUpKind(generatorKind) {
		g, err := r.newGenerator(candidate)
		if err != nil {
			return sourceFolder{}, err
		}
		if g.mayMake(id) {
			makers = append(makers, g)
		}
	}
	switch {
	case len(makers) == 0 && object == nil:
		return absent(id, "is not defined in this repository"), nil
	case len(makers) == 0:
		return a.clusterOnly.files(r, id, object)
	}
	source := absent(id, "has not been generated")
	source.complete = func(ctx context.Context, c completion) (sourceFolder, error) {
		return generate(ctx, c, id, makers)
	}
	return source, nil
}

// generate returns an ExternalArtifact as one of some generators would put it together.
func generate(ctx context.Context, c completion, id manifest.ID, makers []*generator) (sourceFolder, error) {
	result := absent(id, "does not exist, since no directory matches the pathPattern of "+nameOf(makers[0].object.ID()))
	result.isMissing = true
	for _, g := range makers {
		artifacts, absence, err := g.artifacts(ctx, c)
		if err != nil {
			return sourceFolder{}, err
		}
		if i := slices.IndexFunc(artifacts, func(made generatedArtifact) bool { return made.id == id }); i >= 0 {
			return g.files(ctx, c, artifacts[i])
		}
		if absence != "" {
			result = sourceFolder{absence: absence}
		}
	}
	return result, nil
}

type copyOperation struct {
	From, To, Strategy string
	Exclude            []string
	Optional           bool
}

// copies holds the files of an artifact by their paths, unless absence says why they are unknown.
type copies struct {
	files   map[string]workspace.Copy
	absence string
}

// add copies the files of a source that match a pattern.
func (c *copies) add(operation copyOperation, source sourceFolder, pattern string) error {
	to, isInArtifact := strings.CutPrefix(operation.To, "@artifact/")
	switch {
	case !isInArtifact || slices.Contains(strings.Split(to, "/"), ".."):
		return fmt.Errorf("to must start with @artifact/")
	case operation.Strategy == "Extract":
		c.absence = "its source is extracted from an archive"
		return nil
	}
	selected, err := operation.selectFiles(source, pattern)
	if err == nil && len(selected) == 0 && !operation.Optional {
		return fmt.Errorf("no file matches")
	}
	for name, file := range selected {
		destination := path.Join(to, name)
		if name == "" && (strings.HasSuffix(operation.To, "/") || c.hasFolder(destination)) {
			destination = path.Join(to, path.Base(pattern))
		}
		if operation.Strategy == "Merge" && c.files[destination].From != nil {
			c.absence = "its source is merged from several files"
		}
		c.files[destination] = source.copyOf(file)
	}
	return err
}

func (c *copies) hasFolder(folder string) bool {
	for name := range c.files {
		if strings.HasPrefix(name, folder+"/") {
			return true
		}
	}
	return false
}

// selectFiles returns the files to copy, by their paths beneath the destination. That is "" for a single file. As with cp,
// "dir" is copied as a directory and "dir/**" as its content. Any other pattern keeps the whole path of what it matches.
func (o copyOperation) selectFiles(source sourceFolder, pattern string) (map[string]string, error) {
	base, dropped := path.Clean(pattern), path.Dir(path.Clean(pattern))
	isGlob := strings.ContainsAny(pattern, "*?[]")
	if isGlob {
		base, _ = doublestar.SplitPattern(pattern)
		dropped = strings.TrimSuffix(pattern, "/**")
	}
	kind, dir, err := source.files.Stat(source.join(base))
	switch {
	case err != nil || kind == workspace.Missing:
		return nil, err
	case kind == workspace.File && !o.excludes(base, "."):
		return map[string]string{"": dir}, nil
	case kind == workspace.File:
		return nil, nil
	}
	files, err := source.filesIn(dir)
	selected := map[string]string{}
	for _, file := range files {
		name := disk.Rel(source.dir, file)
		isSelected, isExcluded := !isGlob, false
		// A directory that matches is copied, or left out, with all that is in it.
		for above := name; above != base && above != "."; above = path.Dir(above) {
			matches, _ := path.Match(pattern, above) // A pattern that is not valid matches nothing, which is an error too.
			isSelected, isExcluded = isSelected || matches, isExcluded || o.excludes(above, base)
		}
		if isSelected && !isExcluded {
			selected[strings.TrimPrefix(name, dropped+"/")] = file
		}
	}
	return selected, err
}

// excludes matches a path from the source's top, from the directory that is copied, and by its last name.
func (o copyOperation) excludes(name, base string) bool {
	return slices.ContainsFunc(o.Exclude, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(name, base+"/")) ||
			!strings.Contains(pattern, "/") && doublestar.MatchUnvalidated(pattern, path.Base(name))
	})
}
