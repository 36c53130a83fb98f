package secret

import (
	"bytes"
	"iter"
	"maps"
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

// NotePublic tells the Tracer early of some public files, so that it need not follow the values that they show.
// It reads each file once, however many secrets there are.
func (t *Tracer) NotePublic(files [][]byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.notePublic(Public{Files: files})
}

// notePublic returns the whole windows that are public, although a value that holds them is not.
func (t *Tracer) notePublic(public Public) map[window]bool {
	seen := map[window]bool{}
	note := func(w window, _, _ int) { seen[w] = true }
	for _, file := range public.Files {
		t.secrets.scan(string(file), note)
	}
	for _, name := range public.Names {
		t.secrets.scan(name, note)
	}
	var lookAlikes []window
	isChecked := map[string]bool{}
	for _, v := range t.values {
		if isChecked[v.text] || t.isPublic[v.text] {
			continue
		}
		windows, _ := windowsOf(v.text)
		isAllSeen := t.smallNumbers[v.text] != nil || !slices.ContainsFunc(windows, func(w window) bool { return !seen[w] })
		isChecked[v.text], t.isPublic[v.text] = true, isAllSeen && public.shows(v.text)
		// The password "postgres" is still a secret if a file says "postgresql".
		if isAllSeen && !t.isPublic[v.text] {
			lookAlikes = append(lookAlikes, windows...)
		}
	}
	clear(t.secretOrigins)
	maps.DeleteFunc(seen, func(w window, _ bool) bool { return !w.isFull() })
	for _, w := range lookAlikes {
		delete(seen, w)
	}
	return seen
}

// isSecretOrigin reports whether an origin has a value behind it that is not known to be public.
func (t *Tracer) isSecretOrigin(o *origin) bool {
	isSecret, isKnown := t.secretOrigins[o]
	if !isKnown {
		isSecret = o.value != nil && !t.isPublic[o.value.text] || slices.ContainsFunc(o.from, t.isSecretOrigin)
		t.secretOrigins[o] = isSecret
	}
	return isSecret
}

// traced is what a finished render knows of its secrets, less what is public.
type traced struct {
	*Tracer
	publicWindows map[window]bool
}

func newTraced(t *Tracer, public Public) *traced { return &traced{t, t.notePublic(public)} }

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
			if !r.isPublic[v.text] && !yield(v) {
				return
			}
		}
	}
}
