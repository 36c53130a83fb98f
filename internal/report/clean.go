package report

import (
	"fmt"
	"strings"
	"unicode"
)

// clean returns one line in which no character can move a cursor, start a
// terminal escape or reorder the text around it.
func clean(text string) string {
	var b strings.Builder
	for _, c := range text {
		switch {
		case c == '\n':
			b.WriteString(`\n`)
		case c == '\r':
			b.WriteString(`\r`)
		case c == '\t' || c == ' ' || unicode.IsPrint(c):
			b.WriteRune(c)
		default:
			fmt.Fprintf(&b, `\u%04x`, c)
		}
	}
	return b.String()
}

// cleanLines splits a message, and keeps its start and end if it is long.
func cleanLines(text string) []string {
	const kept = 20
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	if cut := len(lines) - 2*kept; cut > 1 {
		lines = append(append(lines[:kept:kept], fmt.Sprintf("… %d more lines …", cut)), lines[len(lines)-kept:]...)
	}
	for i, line := range lines {
		lines[i] = clean(line)
	}
	return lines
}

// shorten cuts text to about limit bytes, between characters.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
