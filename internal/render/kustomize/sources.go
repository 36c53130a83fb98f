package kustomize

import (
	"bytes"
	"strings"

	"gitops-build/internal/manifest"
)

// source is what was known of an object before kustomize got it.
type source struct {
	// Draft has no Fields once the object is presented.
	manifest.Draft
	// enclosing is the outermost kustomization around the object that sets a namespace.
	enclosing *file
	// nameSuffix and nameless tell what was done to the name for kustomize's sake.
	nameSuffix string
	nameless   bool
}

// sources finds where each object of kustomize's output came from.
type sources struct {
	// marked holds the objects that carry their index here as an annotation.
	marked []source
	// byName holds all objects. Those from the user's files go to kustomize
	// untouched, so are found again by name alone.
	byName       map[string]map[string][]plainSource
	crds         map[manifest.ID]manifest.Map
	hasEqualCRDs bool
}

type plainSource struct {
	namespace, origin string
	line              int
}

func (s *sources) notePlain(id manifest.ID, origin string, line int) {
	if s.byName == nil {
		s.byName = map[string]map[string][]plainSource{}
	}
	if s.byName[id.Kind] == nil {
		s.byName[id.Kind] = map[string][]plainSource{}
	}
	s.byName[id.Kind][id.Name] = append(s.byName[id.Kind][id.Name], plainSource{id.Namespace, origin, line})
}

// keptName reports whether an object of this kind and name went in.
func (s *sources) keptName(id manifest.ID) bool { return len(s.byName[id.Kind][id.Name]) > 0 }

// guess returns the origin of an unmarked object. Prefixes, suffixes and hashes
// only add to a name, so the longest name that it contains is its own.
func (s *sources) guess(id manifest.ID) (plainSource, bool) {
	best := id.Name
	if !s.keptName(id) {
		best = ""
		for name := range s.byName[id.Kind] {
			if strings.Contains(id.Name, name) && (len(name) > len(best) || len(name) == len(best) && name < best) {
				best = name
			}
		}
	}
	candidates := s.byName[id.Kind][best]
	for _, candidate := range candidates {
		if candidate.namespace == id.Namespace {
			return candidate, true
		}
	}
	if len(candidates) == 0 {
		return plainSource{}, false
	}
	return candidates[0], true
}

// seenCRD reports whether a chart has given a CRD of this name before, and whether that was the same.
func (s *sources) seenCRD(draft manifest.Draft) (seen, isEqual bool) {
	if first, ok := s.crds[draft.ID()]; ok {
		isEqual = bytes.Equal(manifest.Print(first), manifest.Print(draft.Fields))
		s.hasEqualCRDs = s.hasEqualCRDs || isEqual
		return true, isEqual
	}
	if s.crds == nil {
		s.crds = map[manifest.ID]manifest.Map{}
	}
	s.crds[draft.ID()] = manifest.Clone(draft.Fields)
	return false, false
}
