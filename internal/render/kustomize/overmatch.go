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
					exact := slices.Clone(steps)
					exact[i] = "[" + key + "=^" + regexp.QuoteMeta(found) + "$]"
					before := textAt(o, exact)
					hits = append(hits, hit{key: key, wanted: wanted, found: found, steps: exact, before: before})
				}
			}
		}
	}
	return hits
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

// noteOvermatches follows a replacement. It warns of each hit whose new value is still there in the output.
func (e *evaluator) noteOvermatches(o *object, at kustomization.Position, target types.TargetSelector, hits []hit) {
	for _, h := range hits {
		written := textAt(o, h.steps)
		if written == h.before {
			continue
		}
		e.overmatches[fieldOf(o, h.steps)] = true
		named := o.snapshot()
		isPartial := target.Options != nil && target.Options.Delimiter != ""
		e.judgeLater(o, func(final *object, _ *set) {
			if e.overmatches[fieldOf(o, h.steps)] && (isPartial || textAt(final, h.steps) == written) {
				e.warn(finding.ReplacementOvermatched, at, named,
					"write it as ["+h.key+"=^"+regexp.QuoteMeta(h.wanted)+"$], or as a pattern such as "+
						"["+h.key+"=.*"+h.wanted+".*] if all are meant",
					"[%s=%s] in a replacement's field path also matches %s in %s, so that is changed too",
					h.key, h.wanted, h.found, named)
			}
		})
	}
	for _, path := range target.FieldPaths {
		delete(e.overmatches, fieldOf(o, utils.SmarterPathSplitter(path, ".")))
	}
}
