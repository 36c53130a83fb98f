package kustomize

import (
	"regexp"

	yaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// selector is the target of a patch or a replacement, compiled once.
type selector struct {
	group, version, kind, namespace, name pattern
	labels, annotations                   labels.Selector
}

// pattern matches a whole value, and the empty pattern matches any.
type pattern struct {
	text string
	// regexp is nil if text has no special characters.
	regexp *regexp.Regexp
}

func (p pattern) matches(value string) bool {
	if p.regexp != nil {
		return p.regexp.MatchString(value)
	}
	return p.text == "" || p.text == value
}

func compileSelector(target types.Selector) (*selector, error) {
	s := &selector{
		group: pattern{text: target.Group}, version: pattern{text: target.Version}, kind: pattern{text: target.Kind},
		namespace: pattern{text: target.Namespace}, name: pattern{text: target.Name},
	}
	var err error
	for _, p := range []*pattern{&s.group, &s.version, &s.kind, &s.namespace, &s.name} {
		if regexp.QuoteMeta(p.text) == p.text {
			continue
		}
		if p.regexp, err = regexp.Compile("^(?:" + p.text + ")$"); err != nil {
			return nil, fault.Errorf("%q is not a regular expression", p.text).WithFix("write .* to match any text")
		}
	}
	if s.labels, err = labels.Parse(target.LabelSelector); err == nil {
		s.annotations, err = labels.Parse(target.AnnotationSelector)
	}
	if err != nil {
		return nil, fault.Errorf("a selector is not valid: %w", err).WithFix("write it as for kubectl --selector")
	}
	return s, nil
}

func (s *selector) matchesType(id resid.ResId) bool {
	return s.kind.matches(id.Kind) && s.group.matches(id.Group) && s.version.matches(id.Version)
}

func (s *selector) matchesMetadata(o *object) bool {
	return (s.labels.Empty() || s.labels.Matches(pairs{manifest.Child(o.Root, "metadata", "labels")})) &&
		(s.annotations.Empty() || s.annotations.Matches(pairs{manifest.Child(o.Root, "metadata", "annotations")}))
}

// candidates returns the objects that may match, without a scan if the name is plain.
func (s *selector) candidates(objects *set) []*object {
	if s.name.text != "" && s.name.regexp == nil {
		return objects.byName[s.name.text]
	}
	return objects.all()
}

// selectTargets returns the objects that a patch's target selects. The name and
// the namespace may each be the original or the current one.
func (s *set) selectTargets(target types.Selector) ([]*object, error) {
	compiled, err := compileSelector(target)
	if err != nil {
		return nil, err
	}
	return filter(compiled.candidates(s), func(o *object) bool {
		current, original := &o.ids[len(o.ids)-1], &o.ids[0]
		return compiled.matchesType(*current) &&
			(compiled.name.matches(current.Name) || compiled.name.matches(original.Name)) &&
			(compiled.namespace.matches(current.EffectiveNamespace()) || compiled.namespace.matches(original.EffectiveNamespace()) ||
				o.FilledNamespace != "" && compiled.namespace.matches(resid.DefaultNamespace)) &&
			compiled.matchesMetadata(o)
	}), nil
}

// pairs lets a label selector read labels or annotations in place.
type pairs struct{ mapping *yaml.Node }

func (p pairs) Lookup(key string) (string, bool) {
	if value := manifest.Child(p.mapping, key); value != nil {
		return value.Value, true
	}
	return "", false
}

func (p pairs) Has(key string) bool { return manifest.Child(p.mapping, key) != nil }

func (p pairs) Get(key string) string {
	value, _ := p.Lookup(key)
	return value
}
