package kustomize

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/utils"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
)

// hit is an item that a field path matches by accident, as [name=HOST] does DB_HOST. Kustomize takes the value for
// a regular expression without anchors.
type hit struct {
	key, wanted, found string
	// steps leads to the field of that item alone, and before is what it held.
	steps  []string
	before string
}

// overmatch is a field of an object, by its path without anchors and escapes.
type overmatch struct {
	object *object
	path   string
}

var withoutAnchors = strings.NewReplacer("=^", "=", "$]", "]", `\`, "")

func fieldOf(o *object, steps []string) overmatch {
	return overmatch{o, withoutAnchors.Replace(strings.Join(steps, "."))}
}

// plainValue is a value in a field path that was not meant as a regular expression.
var plainValue = regexp.MustCompile(`^[\w./:-]+$`)

func accidentalHits(o *object, path string) []hit {
	var hits []hit
	steps := utils.SmarterPathSplitter(path, ".")
	for i, step := range steps {
		if !kyaml.IsListIndex(step) {
			continue
		}
		key, wanted, err := kyaml.SplitIndexNameValue(step)
		if err != nil || !plainValue.MatchString(wanted) {
			continue
		}
		// A path that cannot be followed is the filter's to refuse.
		lists, _ := o.Pipe(&kyaml.PathMatcher{Path: steps[:i]})
		for _, list := range lists.Content() {
			for _, item := range list.Content {
				if found := manifest.ChildText(item, key); found != wanted && strings.Contains(found, wanted) {
					exact := withNames(o, steps)
					exact[i] = exactStep(key, found)
					before := textAt(o, exact)
					hits = append(hits, hit{key: key, wanted: wanted, found: found, steps: exact, before: before})
				}
			}
		}
	}
	return hits
}

func exactStep(key, value string) string { return "[" + key + "=^" + regexp.QuoteMeta(value) + "$]" }

// withNames returns a field path with each index replaced by its item's name, since a patch may move the item.
func withNames(o *object, steps []string) []string {
	named := slices.Clone(steps)
	for i, step := range steps {
		if !kyaml.IsIdxNumber(step) {
			continue
		}
		items, _ := o.Pipe(&kyaml.PathMatcher{Path: steps[:i+1]}) // An index that leads nowhere stays.
		if found := items.Content(); len(found) == 1 && manifest.ChildText(found[0], "name") != "" {
			named[i] = exactStep("name", manifest.ChildText(found[0], "name"))
		}
	}
	return named
}

// textAt prints what a field path leads to.
func textAt(o *object, steps []string) string {
	found, _ := o.Pipe(&kyaml.PathMatcher{Path: steps}) // What cannot be found has no text.
	var text strings.Builder
	for _, node := range found.Content() {
		if len(node.Content) == 0 {
			text.WriteString(node.Value + "\n")
		} else {
			text.WriteString(kyaml.NewRNode(node).MustString())
		}
	}
	return text.String()
}

// noteOvermatches follows a replacement. It warns of each hit that no later patch or replacement sets. A transformer
// only builds on the wrong value, as a name suffix does, unless it replaces the very part that was written.
func (e *evaluator) noteOvermatches(
	o *object, at kustomization.Position, target types.TargetSelector, value string, hits []hit,
) {
	isPart := target.Options != nil && target.Options.Delimiter != ""
	for _, h := range hits {
		if textAt(o, h.steps) == h.before {
			continue
		}
		field := fieldOf(o, h.steps)
		e.overmatches[field] = true
		e.watches[o] = append(e.watches[o], watch{
			read:        func() string { return textAt(o, h.steps) },
			overwritten: func() { delete(e.overmatches, field) },
		})
		named := o.snapshot()
		e.judgeLater(o, func(final *object, _ *set) {
			text := textAt(final, h.steps)
			isReplaced := isPart && text != "" && !strings.Contains(text, value)
			if e.overmatches[field] && !isReplaced {
				e.warnOfHit(named, at, h)
			}
		})
	}
	for _, path := range target.FieldPaths {
		if steps := utils.SmarterPathSplitter(path, "."); len(e.overmatches) > 0 {
			delete(e.overmatches, fieldOf(o, withNames(o, steps)))
		}
	}
}

func (e *evaluator) warnOfHit(o *object, at kustomization.Position, h hit) {
	fix := "write it as " + exactStep(h.key, h.wanted) + ", or as a pattern such as " +
		"[" + h.key + "=.*" + h.wanted + ".*] if all are meant"
	e.warn(finding.ReplacementOvermatched, at, o, fix,
		"[%s=%s] in a replacement's field path also matches %s in %s, so that is changed too",
		h.key, h.wanted, h.found, o)
}
