package flux

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/git"
	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/workspace"
)

var generatorKind = manifest.ID{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}

// generator is an ArtifactGenerator. It has the part of the spec that says what its artifacts hold.
type generator struct {
	Sources        []struct{ Alias, Kind, Namespace, Name string }
	PathPattern    string
	Artifacts      []artifactTemplate
	CommonMetadata struct{ Labels map[string]string }

	object *appliedObject
	round  *round
	// matches holds the captures of each directory that pathPattern has, by the key of its source.
	matches memo.Map[string, []map[string]string]
}

type artifactTemplate struct {
	Name, Namespace string
	Copy            []copyOperation
}

// generatedArtifact is one ExternalArtifact of a generator.
type generatedArtifact struct {
	id     manifest.ID
	labels map[string]string
	copy   []copyOperation
}

func (r *round) newGenerator(object *appliedObject) (*generator, error) {
	return r.generators.Do(object, func() (*generator, error) {
		g := &generator{object: object, round: r}
		data, err := json.Marshal(object.Fields["spec"])
		if err = cmp.Or(err, json.Unmarshal(data, g)); err != nil {
			return nil, g.errorf("does not fit Flux's API: %w", err).WithFix("correct the field")
		}
		return g, nil
	})
}

func (g *generator) errorf(format string, args ...any) *fault.Error {
	return fault.Errorf("%s "+format, append([]any{g.object.ID()}, args...)...).At(g.object.Origin, g.object.Line)
}

// source returns the source behind a path that starts with its alias, and the rest of that path.
func (g *generator) source(aliased string) (source sourceFolder, rest string, err error) {
	alias, rest, _ := strings.Cut(strings.TrimPrefix(aliased, "@"), "/")
	for _, ref := range g.Sources {
		id := sourceID(ref.Kind, cmp.Or(ref.Namespace, g.object.ID().Namespace), ref.Name)
		switch {
		case ref.Alias != alias:
		case ref.Kind == sourcev1.ExternalArtifactKind:
			return sourceFolder{absence: "its source is put together from another generated artifact"}, rest, nil
		default:
			source, err = g.round.filesOf(id)
			return source, rest, err
		}
	}
	return source, rest, g.errorf("has no source with the alias %q", alias).
		WithFix("start %s with @ and the alias of a source", aliased)
}

// artifacts returns all that the generator makes, or says why that is not known.
func (g *generator) artifacts(ctx context.Context, c completion) (made []generatedArtifact, absence string, err error) {
	matches := []map[string]string{nil}
	if g.PathPattern != "" {
		source, pattern, err := g.source(g.PathPattern)
		if err == nil {
			source, err = source.read(ctx, c, func(source sourceFolder) (err error) {
				matches, err = g.matches.Do(source.key, func() ([]map[string]string, error) {
					return matchDirectories(source, source.dir, strings.Split(pattern, "/"))
				})
				return err
			})
		}
		if err != nil || source.absence != "" {
			return nil, source.absence, err
		}
	}
	isTaken := map[manifest.ID]bool{}
	for _, captures := range matches {
		for _, template := range g.Artifacts {
			artifact := g.fill(template, captures)
			if err := g.checkName(artifact, isTaken); err != nil {
				return nil, "", err
			}
			made = append(made, artifact)
		}
	}
	return made, "", nil
}

var capture = regexp.MustCompile(`\{\w+\}`)

// patternOf returns an expression that matches what a text with captures may stand for.
func patternOf(text string) *regexp.Regexp {
	parts := capture.Split(text, -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	return regexp.MustCompile("^" + strings.Join(parts, "(.+)") + "$")
}

// matchDirectories returns the captures of each directory beneath dir whose path fits the segments of a pattern.
func matchDirectories(source sourceFolder, dir string, segments []string) ([]map[string]string, error) {
	if len(segments) == 0 {
		// An artifact has no empty directories.
		files, err := source.filesIn(dir)
		return []map[string]string{{}}[:min(1, len(files))], err
	}
	names := segments[:1]
	if capture.MatchString(segments[0]) {
		var err error
		if names, err = source.files.List(dir); err != nil {
			return nil, err
		}
	}
	var all []map[string]string
	pattern := patternOf(segments[0])
	for _, name := range names {
		values := pattern.FindStringSubmatch(name)
		kind, child, err := source.files.Stat(source.join(path.Join(disk.Rel(source.dir, dir), name)))
		var matches []map[string]string
		if err == nil && values != nil && kind == workspace.Dir {
			matches, err = matchDirectories(source, child, segments[1:])
		}
		if err != nil {
			return nil, err
		}
		for _, captures := range matches {
			for i, written := range capture.FindAllString(segments[0], -1) {
				captures[strings.Trim(written, "{}")] = values[i+1]
			}
		}
		all = append(all, matches...)
	}
	return all, nil
}

// fill puts captures into an artifact's paths as they are, and into its name and labels in lower case.
func (g *generator) fill(template artifactTemplate, captures map[string]string) generatedArtifact {
	labels := map[string]string{}
	maps.Copy(labels, g.CommonMetadata.Labels)
	var asWritten, inLowerCase []string
	for name, value := range captures {
		labels[name] = strings.ToLower(value)
		asWritten = append(asWritten, "{"+name+"}", value)
		inLowerCase = append(inLowerCase, "{"+name+"}", labels[name])
	}
	fillName := strings.NewReplacer(inLowerCase...).Replace
	fillPath := strings.NewReplacer(asWritten...).Replace
	namespace := cmp.Or(fillName(template.Namespace), g.object.ID().Namespace)
	artifact := generatedArtifact{
		id: sourceID(sourcev1.ExternalArtifactKind, namespace, fillName(template.Name)), labels: labels,
	}
	for _, operation := range template.Copy {
		operation.From = fillPath(operation.From)
		operation.To = fillPath(operation.To)
		artifact.copy = append(artifact.copy, operation)
	}
	return artifact
}

// checkName refuses a name that comes from a pathPattern and cannot be used. It notes the name in isTaken.
func (g *generator) checkName(artifact generatedArtifact, isTaken map[manifest.ID]bool) error {
	name := artifact.id.Name
	switch {
	case g.PathPattern == "" || strings.Contains(name, "${"):
	case len(validation.IsDNS1123Subdomain(name)) > 0:
		return g.errorf("would make an artifact with the name %q, which is not valid", name).
			WithFix("rename the directory, or use only the captures of pathPattern in the name")
	case isTaken[artifact.id]:
		return g.errorf("would make two artifacts with the name %s", name).
			WithFix("use each capture of pathPattern in the name")
	}
	isTaken[artifact.id] = true
	return nil
}

// mayMake reports whether one of the generator's names fits an ExternalArtifact.
func (g *generator) mayMake(id manifest.ID) bool {
	return slices.ContainsFunc(g.Artifacts, func(template artifactTemplate) bool {
		namespace := cmp.Or(template.Namespace, g.object.ID().Namespace)
		return patternOf(template.Name).MatchString(id.Name) && patternOf(namespace).MatchString(id.Namespace)
	})
}

// failingGenerators reports each generator that cannot make one of its artifacts, since it then updates none of them.
// A Kustomization that reads that very artifact has failed already.
func (r *round) failingGenerators(ctx context.Context) finding.List {
	var findings finding.List
	for _, object := range r.objects.ofKind(generatorKind) {
		isPaused := object.Annotation("source.extensions.fluxcd.io/reconcile") == "disabled"
		if object.owner == nil || object.hasPlaceholder() || isPaused {
			continue
		}
		err := r.generateAll(ctx, object)
		hasThatError := func(u *unit) bool { return u.err != nil && u.err.Error() == err.Error() }
		if err == nil || slices.ContainsFunc(r.units, hasThatError) {
			continue
		}
		f := finding.New(finding.PathMissing, "%v, and so updates none of its artifacts", err).
			About(object.ID()).At(object.Origin, object.Line).WithFix("%s", fault.Fix(err))
		if fault.IsUnavailable(err) || git.IsGap(err) {
			f = finding.New(finding.NotFollowed, "%s is not checked: %v", object.ID(), err).About(object.ID())
		}
		findings.Add(f)
	}
	return findings
}

func (r *round) generateAll(ctx context.Context, object *appliedObject) error {
	g, err := r.newGenerator(object)
	if err != nil {
		return err
	}
	c := completion{mayDownload: r.FetchesSources}
	artifacts, _, err := g.artifacts(ctx, c)
	for _, artifact := range artifacts {
		if _, err := g.files(ctx, c, artifact); err != nil {
			return err
		}
	}
	return err
}

// files puts an artifact together.
func (g *generator) files(ctx context.Context, c completion, artifact generatedArtifact) (sourceFolder, error) {
	made := copies{files: map[string]workspace.Copy{}}
	folder := sourceFolder{key: fmt.Sprint(artifact.id, artifact.copy)}
	for _, operation := range artifact.copy {
		source, pattern, err := g.source(operation.From)
		if err == nil {
			source, err = source.read(ctx, c, func(source sourceFolder) error {
				if err := made.add(operation, source, pattern); err != nil {
					return g.errorf("cannot copy %s: %w", operation.From, err).
						WithFix("correct the copy operation, or remove it")
				}
				return nil
			})
		}
		if absence := cmp.Or(source.absence, made.absence); err != nil || absence != "" {
			return sourceFolder{absence: absence, isDownloadable: source.isDownloadable}, err
		}
		folder.key += source.key
		folder.isFetched = folder.isFetched || source.isFetched
	}
	folder.key += fmt.Sprint(slices.Sorted(maps.Keys(made.files)))
	folder.files, folder.dir = g.round.Files.Mount(artifact.id.String(), folder.key, made.files)
	return folder, nil
}
