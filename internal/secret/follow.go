package secret

import (
	"encoding/base64"
	"reflect"
	"slices"

	"gitops-build/internal/manifest"
)

// Follow marks the parts of a result that were computed from a secret in the input. To find them, it has
// compute make a result from an input with the secrets altered. What is not the same in both is secret,
// and so all of the result is if compute fails and returns nil.
func (t *Tracer) Follow(input, result any, compute func(input any) any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A hash stays a hash when it is cut or encoded, unless a secret is mixed with it.
	for _, x := range []*index{&t.secrets, &t.hashes} {
		if matches := t.matchesIn(x, input); len(matches) > 0 && t.failure == nil {
			step{Tracer: t, index: x, input: input, matches: matches, results: t.textsOf(result), compute: compute}.follow()
			return
		}
	}
}

// step is one computation whose input holds something that an index finds.
type step struct {
	*Tracer
	index   *index
	input   any
	matches []match
	results []string
	compute func(input any) any
}

// maxSeparateTrials bounds the work to tell which of several secrets a new text comes from.
const maxSeparateTrials = 16

func (s step) follow() {
	isInput := map[string]bool{}
	for _, m := range s.matches {
		isInput[m.text] = true
	}
	// A secret that arrives as it was is found again, and needs no new entry.
	copies, isCopied := make([][]span, len(s.results)), map[string]bool{}
	for i, text := range s.results {
		copies[i] = slices.DeleteFunc(s.find(s.index, text), func(c span) bool { return c.length() < minPartLength || !isInput[c.in(text)] })
		for _, c := range copies[i] {
			isCopied[c.in(text)] = true
		}
		if s.index == &s.secrets {
			copies[i] = append(copies[i], s.hashes.find(text)...)
		}
	}
	parts := s.partsFrom(func(string) bool { return true }, copies)
	changed := slices.DeleteFunc(slices.Clone(s.matches), func(m match) bool { return isCopied[m.text] })
	if len(parts) > 0 && len(s.matches) > 1 && len(changed) <= maxSeparateTrials {
		// This only lets a finding name the right source. An entry's first origin is the one that is named.
		for _, m := range changed {
			for _, part := range s.partsFrom(func(text string) bool { return text == m.text }, copies) {
				s.add(s.index, part, m.origin)
			}
		}
	}
	all := originOfAll(s.matches)
	for _, part := range parts {
		s.add(s.index, part, all)
	}
}

// partsFrom returns the parts of the results that change when some of the input's matches are altered.
func (s step) partsFrom(alters func(match string) bool, copies [][]span) []string {
	altered, err := editTexts(reflect.ValueOf(s.input), func(text string) string {
		return alterSpans(text, slices.DeleteFunc(s.find(s.index, text), func(found span) bool { return !alters(found.in(text)) }))
	})
	var others []string
	if err == nil {
		others = s.textsOf(s.compute(altered.Interface()))
	}
	if len(others) != len(s.results) {
		others = make([]string, len(s.results))
	}
	var parts []string
	for i, text := range s.results {
		if text != others[i] {
			parts = append(parts, differingParts(text, others[i], copies[i])...)
		}
	}
	return parts
}

// FollowYAML follows secrets through the parser of a YAML document, which resolves escapes, cuts comments and respells numbers.
func (t *Tracer) FollowYAML(text string) {
	decode := func(text any) any {
		values, _ := manifest.Document{Text: []byte(text.(string))}.Decode() // With no values to compare, all of the true ones count as secret.
		return values
	}
	if t.Holds(text) {
		t.Follow(text, decode(text), decode)
	}
}

// FollowWhole marks all of a result as secret if the input holds a secret. It is for a step that cannot be repeated.
func (t *Tracer) FollowWhole(input any, result string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if matches := t.matchesIn(&t.secrets, input); len(matches) > 0 {
		t.add(&t.secrets, result, originOfAll(matches))
	}
}

// FollowHash notes the result of a hash function.
func (t *Tracer) FollowHash(input any, hash string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.secrets.origins) > 0 {
		matches := slices.Concat(t.matchesIn(&t.secrets, input), t.matchesIn(&t.hashes, input))
		t.add(&t.hashes, hash, &origin{from: []*origin{originOfAll(matches)}, isHash: true})
	}
}

// NoteRandom notes a text that is not a secret but looks random, such as a certificate or kustomize's name suffix.
func (t *Tracer) NoteRandom(text string) {
	t.FollowHash(nil, text)
	t.FollowHash(nil, base64.StdEncoding.EncodeToString([]byte(text)))
}

// FollowProgram marks each text that a program has added to the objects that it was given, if those hold a
// secret. Nothing can be known of a program, so its work counts as secret until a second render clears it.
func (t *Tracer) FollowProgram(name string, input, output any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	isInput := map[string]bool{}
	var matches []match
	for _, text := range t.textsOf(input) {
		isInput[text] = true
		matches = append(matches, t.matchesIn(&t.secrets, underBase64(text))...)
	}
	if len(matches) == 0 {
		return
	}
	t.program = name
	from := originOfAll(matches)
	for _, text := range t.textsOf(output) {
		if !isInput[text] {
			t.add(&t.secrets, text, from)
		}
	}
}
