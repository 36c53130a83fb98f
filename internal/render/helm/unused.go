package helm

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gitops-build/internal/chart"
	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

// Fingerprint is equal for two releases that have the same chart and values.
func (r Rendered) Fingerprint() string {
	values, _ := Release{Values: r.trial.Values}.key() // They have been marshalled for the render.
	return fmt.Sprintf("%x", sha256.Sum256(append(values, r.Chart.DigestWithSubcharts()...)))
}

// Lineage is equal for a release and the one at the base whose place it takes.
func (r Rendered) Lineage() string { return r.Name + " " + r.trial.Namespace + " " + r.Chart.Name() }

// The work on one release is bounded, since each value takes a render or two.
// A budget is a number of values times the size of the chart's templates.
const (
	minTrials = 16
	// suspectBudget is for the values that are new, or that the changes to the chart mention.
	suspectBudget = 8 << 20
	// fullBudget is for trying all values after an upgrade.
	fullBudget = 1 << 20
)

// UnusedValues reports the values of a release that have no effect, if they are new or if they had one before.
// earlier is the release at the base, or nil.
func (r Rendered) UnusedValues(ctx context.Context, earlier *Rendered) finding.List {
	if r.IsPartial || earlier != nil && earlier.Fingerprint() == r.Fingerprint() {
		return nil
	}
	added, kept := r.candidates(earlier)
	if len(added)+len(kept) == 0 {
		return nil
	}
	if r.Documents == nil {
		// It has rendered before. Without its output, more values are tried.
		if output, err := new(r.trial).render(ctx, nil); err == nil {
			r.Documents = output.documents
		}
	}
	added, kept = r.withinBudget(earlier, added, kept)
	now := newProbe(r.trial)
	added = slices.DeleteFunc(added, func(keys []string) bool { return now.hasEffect(ctx, keys) })
	if len(kept) > 0 {
		before := newProbe(earlier.trial)
		kept = slices.DeleteFunc(kept, func(keys []string) bool {
			return now.hasEffect(ctx, keys) || !before.hasEffect(ctx, keys)
		})
	}
	var findings finding.List
	for _, path := range outermost(r.trial.Values, added) {
		findings.Add(r.unused(path, "has no effect on chart %q", r.Chart.Name()))
	}
	for _, path := range outermost(r.trial.Values, kept) {
		if earlier.Chart.Version() == r.Chart.Version() {
			findings.Add(r.unused(path, "had an effect on chart %q, and has none after this change", r.Chart.Name()))
			continue
		}
		findings.Add(r.unused(path, "had an effect on version %s of chart %q, and has none on version %s",
			earlier.Chart.Version(), r.Chart.Name(), r.Chart.Version()))
	}
	return findings
}

// candidates returns the values to try: those that the base lacks, and those that it has if the chart has changed.
func (r Rendered) candidates(earlier *Rendered) (added, kept [][]string) {
	defaults := r.Chart.Defaults()
	for _, keys := range leaves(r.trial.Values, nil) {
		value := manifest.Get(r.trial.Values, keys...)
		isDefault := hasLeaf(defaults, keys) && reflect.DeepEqual(manifest.Get(defaults, keys...), value)
		switch isNew := earlier == nil || !hasLeaf(earlier.trial.Values, keys); {
		case isNew && isDefault:
			// Whoever spells out a default expects no effect.
		case isNew:
			added = append(added, keys)
		case earlier.Chart.DigestWithSubcharts() != r.Chart.DigestWithSubcharts():
			kept = append(kept, keys)
		}
	}
	return added, kept
}

// withinBudget returns those of the candidates that there is time for.
func (r Rendered) withinBudget(earlier *Rendered, added, kept [][]string) (_, _ [][]string) {
	size := max(1, len(bytes.Join(r.Chart.Templates(), nil)))
	if len(kept)*size > fullBudget {
		removed := removedLines(earlier.Chart, r.Chart)
		isMentioned := func(key string) bool { return bytes.Contains(removed, []byte(key)) }
		kept = slices.DeleteFunc(kept, func(keys []string) bool {
			return r.showsValue(keys) || !slices.ContainsFunc(keys, isMentioned)
		})
	}
	limit := max(minTrials, suspectBudget/size)
	return r.likeliest(added, limit), r.likeliest(kept, limit)
}

// likeliest returns at most limit values. It first drops those that the output shows, or that the chart lists.
func (r Rendered) likeliest(values [][]string, limit int) [][]string {
	if len(values) > minTrials {
		values = slices.DeleteFunc(values, r.showsValue)
	}
	if len(values) > limit {
		defaults := r.Chart.Defaults()
		values = slices.DeleteFunc(values, func(keys []string) bool { return hasLeaf(defaults, keys) })
	}
	return values[:min(limit, len(values))]
}

// showsValue reports whether the output holds a value's text, which is too long to be there by chance.
func (r Rendered) showsValue(keys []string) bool {
	const minLength = 6
	text := manifest.GetString(r.trial.Values, keys...)
	return len(text) >= minLength && slices.ContainsFunc(r.Documents, func(d Document) bool {
		return !d.FromCRDs && bytes.Contains(d.Whole.Text, []byte(text))
	})
}

// removedLines returns the lines of a chart's templates and settings that a later version lacks.
func removedLines(earlier, later *chart.Chart) []byte {
	text := func(c *chart.Chart) []byte {
		metadata, _ := c.File("Chart.yaml")
		defaults, _ := c.File("values.yaml")
		return bytes.Join(append(c.Templates(), metadata, defaults), []byte("\n"))
	}
	remaining := map[string]int{}
	for line := range bytes.Lines(text(later)) {
		remaining[string(line)]++
	}
	var removed []byte
	for line := range bytes.Lines(text(earlier)) {
		if remaining[string(line)]--; remaining[string(line)] < 0 {
			removed = append(removed, line...)
		}
	}
	return removed
}

// leaves returns the keys that lead to each value that is not a mapping with keys of its own. A list is one value.
func leaves(values manifest.Map, prefix []string) [][]string {
	var all [][]string
	for _, key := range manifest.Keys(values) {
		keys := append(slices.Clip(prefix), key)
		if inner := manifest.GetMap(values, key); len(inner) > 0 {
			all = append(all, leaves(inner, keys)...)
		} else {
			all = append(all, keys)
		}
	}
	return all
}

func hasLeaf(values manifest.Map, keys []string) bool {
	value, exists := manifest.GetMap(values, keys[:len(keys)-1]...)[keys[len(keys)-1]]
	inner, _ := value.(manifest.Map)
	return exists && len(inner) == 0
}

// outermost returns some leaves as dotted paths. A mapping stands for its leaves if it has several, and all are among
// them.
func outermost(values manifest.Map, chosen [][]string) []string {
	var paths []string
	isOther := func(keys []string) bool {
		return !slices.ContainsFunc(chosen, func(one []string) bool { return slices.Equal(one, keys) })
	}
	for _, keys := range chosen {
		for depth := 1; depth < len(keys); depth++ {
			beneath := leaves(manifest.GetMap(values, keys[:depth]...), keys[:depth])
			if len(beneath) > 1 && !slices.ContainsFunc(beneath, isOther) {
				keys = keys[:depth]
			}
		}
		paths = append(paths, strings.Join(keys, "."))
	}
	return slices.Compact(paths)
}

func (r Rendered) unused(path, format string, args ...any) finding.Finding {
	args = append([]any{path, r.Name}, args...)
	f := finding.New(finding.ValueUnused, "the value %s of release %s "+format, args...).
		At(r.file, r.line).In(r.Name + " " + path)
	known := knownPaths(r.Chart)
	if slices.Contains(known, path) {
		return f.WithFix("the chart knows that key; set the value that turns its feature on, or remove it")
	}
	if nearest := nearestPath(path, known); nearest != "" {
		return f.WithFix("did you mean %s?", nearest)
	}
	return f.WithFix("look up its key in the chart's values.yaml or release notes, or remove it")
}

// knownPaths returns the dotted paths that a chart's values.yaml has or its templates read, and their parents.
func knownPaths(c *chart.Chart) []string {
	all := leaves(c.Defaults(), nil)
	for _, template := range c.Templates() {
		for _, match := range valueRead.FindAllSubmatch(template, -1) {
			all = append(all, strings.Split(string(match[1][1:]), "."))
		}
	}
	var paths []string
	for _, keys := range all {
		for depth := range keys {
			paths = append(paths, strings.Join(keys[:depth+1], "."))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// nearestPath corrects the first key of a path that is not known. Failing that, it looks for the path's last key in
// another place. It returns "" if neither leads anywhere.
func nearestPath(path string, known []string) string {
	keys := strings.Split(path, ".")
	depth := 0
	for depth < len(keys)-1 && slices.Contains(known, strings.Join(keys[:depth+1], ".")) {
		depth++
	}
	var siblings, namesakes []string
	for _, candidate := range known {
		own := strings.Split(candidate, ".")
		if len(own) == depth+1 && slices.Equal(own[:depth], keys[:depth]) {
			siblings = append(siblings, own[depth])
		}
		if own[len(own)-1] == keys[len(keys)-1] {
			namesakes = append(namesakes, candidate)
		}
	}
	if nearest, isNear := fault.Nearest(keys[depth], siblings); isNear {
		keys[depth] = nearest
		return strings.Join(keys, ".")
	}
	if len(namesakes) == 1 {
		return namesakes[0]
	}
	return ""
}
