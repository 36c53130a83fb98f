package secret

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// Public is what anyone can read who can read a target's sources.
type Public struct {
	// Files holds the contents of the target's inputs. A value that appears in one as a whole word is not treated as a secret.
	Files [][]byte
	// Names holds the paths, namespaces and release names that the user has given.
	Names []string
}

func (p Public) shows(word string) bool {
	word = strings.TrimSpace(word)
	return word == "" || slices.ContainsFunc(p.Files, func(file []byte) bool { return containsWord(file, []byte(word)) })
}

func containsWord(text, word []byte) bool {
	isBoundary := func(i int) bool { return i < 0 || i == len(text) || !isLetterOrDigit(rune(text[i])) }
	for from := 0; ; {
		i := bytes.Index(text[from:], word)
		if i < 0 {
			return false
		}
		start := from + i
		if isBoundary(start-1) && isBoundary(start+len(word)) {
			return true
		}
		from = start + 1
	}
}

// traced is what a finished render knows of its secrets, less what is public.
type traced struct {
	*Tracer
	// publicValues holds the texts of the values that are public, and publicWindows the parts of others that are.
	publicValues  map[string]bool
	publicWindows map[window]bool
	// secretOrigins holds whether each origin has a value behind it that is not public.
	secretOrigins map[*origin]bool
}

// newTraced reads each public file once, however many secrets there are.
func newTraced(t *Tracer, public Public) *traced {
	r := &traced{Tracer: t, publicValues: map[string]bool{}, publicWindows: map[window]bool{}, secretOrigins: map[*origin]bool{}}
	seen := map[window]bool{}
	note := func(w window, _, _ int) { seen[w] = true }
	for _, file := range public.Files {
		t.secrets.scan(string(file), note)
	}
	for _, name := range public.Names {
		t.secrets.scan(name, note)
	}
	var lookAlikes []window
	for _, v := range t.values {
		windows, _ := windowsOf(v.text)
		isAllSeen := t.smallNumbers[v.text] != nil || !slices.ContainsFunc(windows, func(w window) bool { return !seen[w] })
		if _, isKnown := r.publicValues[v.text]; !isKnown {
			r.publicValues[v.text] = isAllSeen && public.shows(v.text)
		}
		// The password "postgres" is still a secret if a file says "postgresql".
		if isAllSeen && !r.publicValues[v.text] {
			lookAlikes = append(lookAlikes, windows...)
		}
	}
	for w := range seen {
		r.publicWindows[w] = w.isFull()
	}
	for _, w := range lookAlikes {
		delete(r.publicWindows, w)
	}
	return r
}

func (r *traced) isSecretOrigin(o *origin) bool {
	isSecret, isKnown := r.secretOrigins[o]
	if !isKnown {
		isSecret = o.value != nil && !r.publicValues[o.value.text] || slices.ContainsFunc(o.from, r.isSecretOrigin)
		r.secretOrigins[o] = isSecret
	}
	return isSecret
}

// spans returns what x finds in text, unless all of it is public.
func (r *traced) spans(x *index, text string) []span {
	return slices.DeleteFunc(r.find(x, text), func(s span) bool {
		return !slices.ContainsFunc(s.windows, func(w window) bool { return !r.publicWindows[w] && r.isSecretOrigin(x.origins[w]) })
	})
}

// matches returns what x finds in a field, as it is and decoded.
func (r *traced) matches(x *index, field string) []match {
	var matches []match
	for depth, text := range underBase64(field) {
		for _, s := range r.spans(x, text) {
			// Much text happens to be base64, and then decodes to any few bytes.
			if depth == 0 || s.length() >= min(minPartLength, len(text)) {
				matches = append(matches, match{s.in(text), x.originOf(s)})
			}
		}
	}
	return matches
}

// secretValues yields the values behind a match that are not public, the likeliest first.
func (r *traced) secretValues(o *origin) iter.Seq[*value] {
	return func(yield func(*value) bool) {
		for v := range o.values() {
			if !r.publicValues[v.text] && !yield(v) {
				return
			}
		}
	}
}
