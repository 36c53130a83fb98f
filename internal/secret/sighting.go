package secret

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"gitops-build/internal/manifest"
)

// sighting is a match in a field.
type sighting struct {
	Exposure
	match
	// field is the field's whole text, or its name if InKey. template is where its object comes from.
	field, template string
}

// byField yields the sightings of one field after another.
func byField(sightings []sighting) iter.Seq[[]sighting] {
	return func(yield func([]sighting) bool) {
		for len(sightings) > 0 {
			first := sightings[0]
			count := slices.IndexFunc(sightings, func(s sighting) bool {
				return s.ID != first.ID || s.InKey != first.InKey || !slices.Equal(s.Path, first.Path)
			})
			if count < 0 {
				count = len(sightings)
			}
			if !yield(sightings[:count]) {
				return
			}
			sightings = sightings[count:]
		}
	}
}

func longest(sightings []sighting) sighting {
	return slices.MaxFunc(sightings, func(a, b sighting) int { return len(a.text) - len(b.text) })
}

func (r *traced) sightings(drafts []manifest.Draft) []sighting {
	var sightings []sighting
	for _, draft := range drafts {
		id, isSealed := draft.ID(), HasMetadata(draft.Fields)
		walkFields(draft.Fields, nil, func(path manifest.Path, field string, inKey bool) {
			if isSealed && (path[0].Key == "sops" || IsCiphertext(field)) {
				return
			}
			exposure := Exposure{ID: id, Path: path, InKey: inKey}
			for _, m := range r.matchesInField(exposure, field) {
				exposure.Path = slices.Clone(path)
				sightings = append(sightings, sighting{exposure, m, field, draft.Origin})
			}
		})
	}
	return sightings
}

// matchesInField is stricter with the data of Secrets and ConfigMaps. A chart has no need of a hash there.
func (r *traced) matchesInField(at Exposure, field string) []match {
	matches := r.matches(&r.secrets, field)
	if !at.IsSealable() {
		return matches
	}
	matches = append(matches, r.matches(&r.hashes, field)...)
	if at.ID.IsCore("ConfigMap") {
		return matches
	}
	for _, text := range underBase64(field) {
		if number := r.smallNumbers[text]; number != nil && r.isSecretOrigin(number) {
			matches = append(matches, match{text, number})
		}
		if len(matches) > 0 && IsEncrypted([]byte(text)) {
			return nil
		}
	}
	return matches
}

// walkFields visits each key and each scalar that can hold a secret.
func walkFields(value any, path manifest.Path, visit func(path manifest.Path, text string, inKey bool)) {
	switch value := value.(type) {
	case nil, bool:
	case string:
		visit(path, value, false)
	case manifest.Map:
		for _, key := range manifest.Keys(value) {
			visit(append(path, manifest.Key(key)), key, true)
			walkFields(value[key], append(path, manifest.Key(key)), visit)
		}
	case []any:
		for i, item := range value {
			walkFields(item, append(path, manifest.Item(i, item)), visit)
		}
	default:
		visit(path, fmt.Sprint(value), false)
	}
}

// clearCoincidences clears the sightings that a render with other secrets has too: first those in the very same
// field, and then those in a like field of the same template, since a name or an index may follow a secret.
func clearCoincidences(sightings, others []sighting) (left, cleared []sighting) {
	type place struct {
		id                   manifest.ID
		template, path, text string
		inKey                bool
	}
	for _, placeOf := range []func(sighting) place{
		func(s sighting) place { return place{s.ID, s.template, s.Path.String(), s.text, s.InKey} },
		func(s sighting) place {
			return place{manifest.ID{Kind: s.ID.Kind}, s.template, s.Path.Shape(), s.text, s.InKey}
		},
	} {
		surplus := map[place]int{}
		for _, s := range sightings {
			surplus[placeOf(s)]++
		}
		isSighted := maps.Clone(surplus)
		for _, s := range others {
			surplus[placeOf(s)]--
		}
		left = nil
		for _, s := range sightings {
			if surplus[placeOf(s)] > 0 {
				left = append(left, s)
			} else {
				cleared = append(cleared, s)
			}
		}
		// A sighting of the other render clears only once.
		sightings, others = left, slices.DeleteFunc(others, func(s sighting) bool { return isSighted[placeOf(s)] > 0 && surplus[placeOf(s)] <= 0 })
	}
	return left, cleared
}
