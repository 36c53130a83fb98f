package report

import (
	"fmt"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
	"gitops-build/internal/verify"
)

// block is a heading that names objects, and the lines of detail under it.
type block struct {
	// sign is "~", "+" or "-".
	sign    string
	heading string
	detail  []line
}

// line is a line of detail. In a line diff it has a sign.
type line struct {
	sign string
	text string
}

// minRepeats is how many objects must share a change for it to be shown once.
const minRepeats = 3

// blocks lays out changes: the objects with changes of their own, then the
// changes that many share.
func (t Target) blocks(changes []verify.Change) []block {
	type repeat struct {
		lines   []line
		objects []int
	}
	var order []*repeat
	byText := map[string]*repeat{}
	entries := make([][]*repeat, len(changes))
	for i, change := range changes {
		for _, lines := range t.describe(change) {
			key := fmt.Sprint(lines)
			if byText[key] == nil {
				byText[key] = &repeat{lines: lines}
				order = append(order, byText[key])
			}
			if r := byText[key]; len(r.objects) == 0 || r.objects[len(r.objects)-1] != i {
				r.objects, entries[i] = append(r.objects, i), append(entries[i], r)
			}
		}
	}
	var result []block
	for i, change := range changes {
		b := block{sign: signs[change.Type], heading: t.heading(change)}
		for _, r := range entries[i] {
			if len(r.objects) < minRepeats {
				b.detail = append(b.detail, r.lines...)
			}
		}
		if len(b.detail) > 0 || change.Type != verify.Changed || change.MovedFrom != "" {
			result = append(result, b)
		}
	}
	shared := map[string]int{}
	for _, r := range order {
		if len(r.objects) < minRepeats {
			continue
		}
		key := fmt.Sprint(r.objects)
		if _, ok := shared[key]; !ok {
			names := make([]string, len(r.objects))
			for i, object := range r.objects {
				names[i] = changes[object].ID.String()
			}
			shared[key] = len(result)
			result = append(result, block{sign: "~", heading: fmt.Sprintf("%d objects: %s", len(names), strings.Join(names, ", "))})
		}
		result[shared[key]].detail = append(result[shared[key]].detail, r.lines...)
	}
	return result
}

var signs = map[verify.Type]string{verify.Added: "+", verify.Removed: "-", verify.Changed: "~"}

func (t Target) heading(change verify.Change) string {
	text := change.ID.String()
	if change.Origin != "" && change.Origin != t.Against {
		text += " (" + change.Origin + ")"
	}
	switch {
	case t.Source != "" && change.Type != verify.Changed:
		text += ", only in " + t.holder(change.Type)
	case change.MovedFrom != "":
		text += ", moved from the " + ownerName(change.MovedFrom)
	case change.IsOrphaned:
		text += ", which Flux does not prune"
	}
	return text
}

func ownerName(owner string) string {
	if manifest.IsStage(owner) {
		return "stage " + owner
	}
	if name, isResourceSet := manifest.ResourceSetOf(owner); isResourceSet {
		return "ResourceSet " + name
	}
	return "Kustomization " + owner
}

// section holds the changes of one stage or one Flux Kustomization. For any other target, it has no title.
type section struct {
	title  string
	blocks []block
}

func (t Target) sections() []section {
	var all []section
	for changes := t.Changes; len(changes) > 0; {
		owner := changes[0].Kustomization
		n := slices.IndexFunc(changes, func(c verify.Change) bool { return c.Kustomization != owner })
		if n < 0 {
			n = len(changes)
		}
		s := section{blocks: t.blocks(changes[:n])}
		if owner != "" {
			s.title = ownerName(owner)
		}
		all, changes = append(all, s), changes[n:]
	}
	return all
}

// describe returns the lines of each difference in an object. Those in one
// schema count as one.
func (t Target) describe(change verify.Change) [][]line {
	var all [][]line
	for fields := change.Fields; len(fields) > 0; {
		depth := slices.Index(fields[0].Path, manifest.Key(manifest.SchemaKey)) + 1
		n := 1
		for depth > 0 && n < len(fields) && fields[n].Path.HasPrefix(fields[0].Path[:depth]) {
			n++
		}
		if n > 1 {
			all = append(all, t.summarizeSchema(fields[:n], depth))
		} else {
			all = append(all, t.describeField(fields[0]))
		}
		fields = fields[n:]
	}
	return all
}

// summarizeSchema names the properties that come, go and change, and only counts new wording.
func (t Target) summarizeSchema(fields []verify.Field, depth int) []line {
	const shown = 5
	names, reworded := map[verify.Type][]string{}, 0
	for _, f := range fields {
		_, wasText := f.From.(string)
		if _, isText := f.To.(string); f.Path.Last() == "description" && (wasText || isText) {
			reworded++
			continue
		}
		path := slices.DeleteFunc(slices.Clone(f.Path[depth:]), func(step manifest.Step) bool { return step == manifest.Key("properties") })
		names[f.Type] = append(names[f.Type], path.String())
	}
	lines := []line{{text: fmt.Sprintf("%s: %s", fields[0].Path[:depth], count(len(fields), "schema change"))}}
	for _, kind := range []verify.Type{verify.Removed, verify.Changed, verify.Added} {
		if all := names[kind]; len(all) > shown {
			lines = append(lines, line{text: fmt.Sprintf("  %d %s: %s, …", len(all), t.label(kind), strings.Join(all[:shown], ", "))})
		} else if len(all) > 0 {
			lines = append(lines, line{text: fmt.Sprintf("  %d %s: %s", len(all), t.label(kind), strings.Join(all, ", "))})
		}
	}
	if reworded > 0 {
		lines = append(lines, line{text: "  " + count(reworded, "description") + " reworded"})
	}
	return lines
}

// dangerLines gives one line for each danger, and one for all the objects that share an image change.
func (t Target) dangerLines() []string {
	// Neither side of a loose comparison is the newer one, so a change has no direction.
	if t.IsLoose {
		return nil
	}
	var lines []string
	images := map[string]int{}
	for _, danger := range t.Dangers {
		if danger.Kind != verify.Image {
			lines = append(lines, fmt.Sprintf("%s %s", danger.ID, danger.Message))
		} else if i, ok := images[danger.Message]; ok {
			lines[i] += ", " + danger.ID.String()
		} else {
			images[danger.Message] = len(lines)
			lines = append(lines, fmt.Sprintf("image %s in %s", danger.Message, danger.ID))
		}
	}
	return lines
}
