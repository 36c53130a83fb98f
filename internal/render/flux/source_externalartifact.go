package flux

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
	"gitops-build/internal/workspace"
)

func init() { sources[sourcev1.ExternalArtifactKind] = externalArtifact{} }

// externalArtifact is a source that another controller fills. It can be read here if that is an ArtifactGenerator.
type externalArtifact struct{ clusterOnly }

func (a externalArtifact) files(r *round, id manifest.ID, object *appliedObject) (sourceFolder, error) {
	if object.ID().Kind != artifactGeneratorKind {
		return a.clusterOnly.files(r, id, object)
	}
	return r.generatedSource(id, object.Draft)
}

const artifactGeneratorKind = "ArtifactGenerator"

// generatorSpec is the part of an ArtifactGenerator that says what its artifacts hold.
type generatorSpec struct {
	Sources   []struct{ Alias, Kind, Namespace, Name string }
	Artifacts []struct {
		Name string
		Copy []copyOperation
	}
}

type copyOperation struct {
	From, To, Strategy string
	Exclude            []string
	Optional           bool
}

// generatedSource returns an ExternalArtifact as its ArtifactGenerator would put it together.
func (r *round) generatedSource(id manifest.ID, generator manifest.Draft) (sourceFolder, error) {
	var spec generatorSpec
	data, err := json.Marshal(generator.Fields["spec"])
	if err = cmp.Or(err, json.Unmarshal(data, &spec)); err != nil {
		return sourceFolder{}, fault.Errorf("%s does not fit Flux's API: %w", generator.ID(), err).At(generator.Origin, generator.Line).WithFix("correct the field")
	}
	key, sources := id.String()+string(data), map[string]sourceFolder{}
	for _, ref := range spec.Sources {
		from := sourceID(ref.Kind, cmp.Or(ref.Namespace, id.Namespace), ref.Name)
		source := sourceFolder{absence: fmt.Sprintf("its source %s is put together from another generated artifact", nameOf(id))}
		if ref.Kind != sourcev1.ExternalArtifactKind {
			if source, err = r.filesOf(from); err != nil {
				return source, err
			}
		}
		key, sources[ref.Alias] = key+source.key+source.absence, source
	}
	return r.folders.Do(key, func() (sourceFolder, error) {
		copies := copies{files: map[string]string{}}
		for _, artifact := range spec.Artifacts {
			for _, operation := range artifact.Copy {
				if artifact.Name != id.Name || copies.absence != "" {
					break
				}
				if err := copies.add(operation, sources); err != nil {
					return sourceFolder{}, fault.Errorf("%s cannot copy %s: %w", generator.ID(), operation.From, err).
						At(generator.Origin, generator.Line).WithFix("correct the copy operation, or mark it as optional")
				}
			}
		}
		files, dir := r.Files.Mount(id.String(), copies.files)
		return sourceFolder{absence: copies.absence, files: files, dir: dir, key: key}, nil
	})
}

// copies holds the true path of each file in an artifact, unless absence says why they are unknown.
type copies struct {
	files   map[string]string
	absence string
}

func (c *copies) add(operation copyOperation, sources map[string]sourceFolder) error {
	alias, pattern, _ := strings.Cut(strings.TrimPrefix(operation.From, "@"), "/")
	source, isKnown := sources[alias]
	to, isInArtifact := strings.CutPrefix(operation.To, "@artifact/")
	switch {
	case !isKnown || !isInArtifact || slices.Contains(strings.Split(to, "/"), ".."):
		return fmt.Errorf("from must start with the alias of a source, and to with @artifact/")
	case source.absence != "" || operation.Strategy == "Extract":
		c.absence = cmp.Or(source.absence, "its source is extracted from an archive")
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
		if operation.Strategy == "Merge" && c.files[destination] != "" {
			c.absence = "its source is merged from several files"
		}
		c.files[destination] = file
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
