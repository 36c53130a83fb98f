package secret

import (
	"slices"
	"strings"

	"gitops-build/internal/finding"
)

// minPartLength is the length of the shortest part of a secret that is hidden. Shorter ones are in every sentence.
const minPartLength = 4

// Text returns text with Hidden in place of each word that holds a secret. It hides whole
// words, since the rest of one would give the secret away, as in "***uction".
func (m Mask) Text(text string) string { return m.textWith(text, "") }

// Finding returns a finding with its secrets hidden.
func (m Mask) Finding(f finding.Finding) finding.Finding {
	f.Message, f.Fix, f.Object = m.textWith(f.Message, f.Wording), m.textWith(f.Fix, f.Wording), m.ID(f.Object)
	f.Missing = m.ID(f.Missing)
	// It has served to match the finding, and no report shows it.
	f.Field = ""
	// A trailer is of no use without the whole name of its object.
	if m.Text(f.Trailers) != f.Trailers || m.hasFailed() {
		f.Trailers = ""
	}
	return f
}

// textWith leaves the words that our own wording has. To hide one of those would give the secret away.
func (m Mask) textWith(text, wording string) string {
	var spans []span
	for _, r := range m.renders {
		for _, s := range append(r.secretSpans(text), r.plainSpans(text)...) {
			if word := wordsAround(text, s); !m.shows(text, s, word) && !containsWord([]byte(wording), []byte(text[word.start:word.end])) {
				spans = append(spans, word)
			}
		}
	}
	slices.SortFunc(spans, span.compare)
	var masked strings.Builder
	done := 0
	for i, s := range spans {
		if i == 0 || s.start > done {
			masked.WriteString(text[done:s.start] + Hidden)
		}
		done = max(done, s.end)
	}
	return masked.String() + text[done:]
}

// secretSpans returns the secrets in a message. A very short one counts if it is a whole value
// and a whole word, or if it is one of a row, as when a template has spelled a secret out.
func (r *maskedRender) secretSpans(text string) []span {
	var spans []span
	var row span
	rowLength := 0
	for _, s := range r.spans(&r.secrets, text) {
		_, isValue := r.isPublic[text[s.start:s.end]]
		if s.length() >= minPartLength || isValue && wordsAround(text, s).length() == s.length() {
			spans = append(spans, s)
		}
		if rowLength == 0 || strings.ContainsFunc(text[row.end:s.start], isLetterOrDigit) {
			row.start, rowLength = s.start, 0
		}
		row.end, rowLength = s.end, rowLength+s.length()
		if rowLength >= windowSize && s.length() < minPartLength {
			spans = append(spans, row)
		}
	}
	return spans
}

func (r *maskedRender) plainSpans(text string) []span {
	var spans []span
	for _, plain := range r.plain {
		for from := 0; len(plain) > 0 && strings.Contains(text[from:], plain); {
			start := from + strings.Index(text[from:], plain)
			from = start + len(plain)
			spans = append(spans, span{start: start, end: from})
		}
	}
	return spans
}

// shows reports whether a word may stay although it holds the text of a secret.
func (m Mask) shows(text string, secret, word span) bool {
	isPart := word.length() > secret.length()
	return slices.ContainsFunc(m.renders, func(r *maskedRender) bool {
		return r.shownWords[text[word.start:word.end]] || isPart && r.public.shows(text[word.start:word.end])
	})
}

// isWordCharacter accepts what the names of files and objects are made of.
func isWordCharacter(c rune) bool { return isLetterOrDigit(c) || c == '-' || c == '_' || c == '.' }

func wordsAround(text string, s span) span {
	word := s
	for word.start > 0 && isWordCharacter(rune(text[word.start-1])) {
		word.start--
	}
	for word.end < len(text) && isWordCharacter(rune(text[word.end])) {
		word.end++
	}
	for word.end > s.end && text[word.end-1] == '.' {
		word.end--
	}
	return word
}
