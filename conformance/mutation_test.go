//go:build conformance

package conformance

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
)

// slot is a field of an object. outer is the mapping around its own, or nil.
type slot struct {
	outer, fields manifest.Map
	key, path     string
}

func (s slot) text() string { return manifest.GetString(s.fields, s.key) }

func slotsOf(value any, outer manifest.Map, path string) []slot {
	var slots []slot
	switch value := value.(type) {
	case manifest.Map:
		for _, key := range manifest.Keys(value) {
			slots = append(slots, slot{outer, value, key, path + "." + key})
			slots = append(slots, slotsOf(value[key], value, path+"."+key)...)
		}
	case []any:
		for i, item := range value {
			slots = append(slots, slotsOf(item, outer, fmt.Sprintf("%s[%d]", path, i))...)
		}
	}
	return slots
}

// mutation is one kind of everyday mistake.
type mutation struct {
	name    string
	applies func(slot) bool
	apply   func(*rand.Rand, slot)
}

var (
	nameField      = regexp.MustCompile(`(\.name|Name|\.namespace|\.key|\.host)$`)
	referenceField = regexp.MustCompile(`(volumeMounts|volumes)\[\d+\]\.name$|\.matchLabels\.|\.template\.metadata\.labels\.|\.roleRef\.`)
	enumValue      = regexp.MustCompile(`^[A-Z][A-Za-z]+$`)
)

func anySlot(slot) bool { return true }

var mutations = []mutation{
	{"drop", anySlot, func(_ *rand.Rand, s slot) { delete(s.fields, s.key) }},
	{"rename", anySlot, func(r *rand.Rand, s slot) {
		value := s.fields[s.key]
		delete(s.fields, s.key)
		s.fields[pick(r, s.key+"s", s.key[:len(s.key)-1]+"x", strings.ToUpper(s.key[:1])+s.key[1:])] = value
	}},
	{"retype", anySlot, func(r *rand.Rand, s slot) {
		switch value := s.fields[s.key].(type) {
		case string:
			s.fields[s.key] = pick[any](r, int64(7), true, []any{value})
		case manifest.Map:
			s.fields[s.key] = pick[any](r, []any{value}, "text")
		case []any:
			s.fields[s.key] = pick(r, append(slices.Clone(value), "text")...)
		default:
			s.fields[s.key] = fmt.Sprint(value)
		}
	}},
	{"misindent", func(s slot) bool { return s.outer != nil }, func(r *rand.Rand, s slot) {
		if children, isMapping := s.fields[s.key].(manifest.Map); isMapping && r.IntN(2) == 0 {
			s.fields[s.key] = nil
			maps.Copy(s.fields, children)
			return
		}
		s.outer[s.key] = s.fields[s.key]
		delete(s.fields, s.key)
	}},
	{"break a name", func(s slot) bool { return s.text() != "" && nameField.MatchString(s.path) }, func(r *rand.Rand, s slot) {
		s.fields[s.key] = pick(r, "My_"+s.text(), s.text()+"-", s.text()+" x", "3"+s.text(), s.text()+".x", s.text()+strings.Repeat("x", 60), "")
	}},
	{"break an enum", func(s slot) bool { return enumValue.MatchString(s.text()) }, func(r *rand.Rand, s slot) {
		s.fields[s.key] = pick(r, strings.ToLower(s.text()), s.text()+"s")
	}},
	{"break a reference", func(s slot) bool { return s.text() != "" && referenceField.MatchString(s.path) }, func(_ *rand.Rand, s slot) {
		s.fields[s.key] = s.text() + "2"
	}},
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// mutate returns copies of objects, each with one mistake. Each kind is as likely as any other, however many objects it has.
func mutate(r *rand.Rand, objects []trial, count int) []trial {
	byKind := map[string][]trial{}
	for _, object := range objects {
		kind := manifest.GetString(object.fields, "kind")
		byKind[kind] = append(byKind[kind], object)
	}
	kinds := slices.Sorted(maps.Keys(byKind))
	var mutants []trial
	for len(mutants) < count {
		original, m := pick(r, byKind[pick(r, kinds...)]...), pick(r, mutations...)
		mutant := trial{fields: manifest.Clone(original.fields)}
		// Nobody writes a status, and the API server ignores it.
		slots := slices.DeleteFunc(slotsOf(mutant.fields, nil, ""), func(s slot) bool { return !m.applies(s) || strings.HasPrefix(s.path, ".status") })
		if len(slots) > 0 {
			s := pick(r, slots...)
			m.apply(r, s)
			mutant.name = fmt.Sprintf("%s, %s %s", original.name, m.name, s.path)
			mutants = append(mutants, mutant)
		}
	}
	return mutants
}
