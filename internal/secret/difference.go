package secret

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// differingParts returns the parts of text that other does not share, without the spans in copies.
// It errs on the side of returning more.
func differingParts(text, other string, copies []span) []string {
	differs := make([]bool, len(text))
	markDifferences(differs, text, other)
	slices.SortFunc(copies, span.compare)
	var parts []string
	start := 0
	for _, s := range append(copies, span{start: len(text), end: len(text)}) {
		if start < s.start {
			parts = append(parts, markedParts(text[start:s.start], differs[start:s.start])...)
		}
		start = max(start, s.end)
	}
	return parts
}

func markDifferences(differs []bool, text, other string) {
	if len(text) == len(other) {
		for i := range len(text) {
			differs[i] = text[i] != other[i]
		}
		return
	}
	lines, otherLines := strings.SplitAfter(text, "\n"), strings.SplitAfter(other, "\n")
	if len(lines) > 1 && len(lines) == len(otherLines) {
		for i, line := range lines {
			markDifferences(differs[:len(line)], strings.TrimSuffix(line, "\n"), strings.TrimSuffix(otherLines[i], "\n"))
			differs = differs[len(line):]
		}
		return
	}
	start, end := 0, len(text)
	for start < min(len(text), len(other)) && text[start] == other[start] {
		start++
	}
	for i := len(other); end > start && i > start && text[end-1] == other[i-1]; i-- {
		end--
	}
	for i := start; i < end; i++ {
		differs[i] = true
	}
}

// markedParts returns the marked stretches of a text. A gap that is shorter than a window does not end one,
// since punctuation is not altered, and an encoding may give the same character by chance.
func markedParts(text string, marked []bool) []string {
	var parts []string
	start, end, gap := 0, 0, 0
	finish := func() {
		for start > 0 && start < end && !utf8.RuneStart(text[start]) {
			start--
		}
		// A quote or a comma alone would be found everywhere, and so would a few letters without the text around them.
		switch part := text[start:end]; {
		case len(part) < windowSize && !strings.ContainsFunc(part, isLetterOrDigit):
		case len(part) < minPartLength:
			parts = append(parts, text[max(0, start-minPartLength):min(len(text), end+minPartLength)])
		default:
			parts = append(parts, part)
		}
		start = end
	}
	for i := range len(text) {
		switch {
		case isSpace(text[i]):
		case marked[i] && start == end:
			start, end, gap = i, i+1, 0
		case marked[i]:
			end, gap = i+1, 0
		default:
			gap++
			if gap == windowSize {
				finish()
			}
		}
	}
	finish()
	return parts
}

// isLetterOrDigit counts everything outside ASCII as a letter.
func isLetterOrDigit(c rune) bool {
	return c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= utf8.RuneSelf
}
