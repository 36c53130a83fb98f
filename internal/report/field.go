package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"gitops-build/internal/manifest"
	"gitops-build/internal/verify"
)

// maxInline is the longest value that is shown on the line of its path.
const maxInline = 240

func describeField(f verify.Field) []line {
	path := f.Path.String()
	switch {
	case f.Hidden:
		return []line{{text: fmt.Sprintf("%s: %s (secret value hidden)", path, f.Type)}}
	case f.Note != "":
		return []line{{text: path + ": " + f.Note}}
	}
	from, to := inline(f.From), inline(f.To)
	switch {
	case isLong(f.From, from) || isLong(f.To, to):
		return append([]line{{text: path + ":"}}, lineDiff(f)...)
	case f.Type == verify.Added:
		from = "(absent)"
	case f.Type == verify.Removed:
		to = "(absent)"
	}
	return []line{{text: fmt.Sprintf("%s: %s -> %s", path, from, to)}}
}

func isLong(value any, inlined string) bool {
	text, _ := value.(string)
	return len(inlined) > maxInline || strings.Contains(strings.TrimSuffix(text, "\n"), "\n")
}

var plainText = regexp.MustCompile(`^[a-zA-Z/-][\w./:@=+-]*$`)

// inline quotes a string unless it cannot be taken for anything else.
func inline(value any) string {
	if text, ok := value.(string); ok && plainText.MatchString(text) && text != "true" && text != "false" && text != "null" && strings.Trim(text, "-.0123456789") != "" {
		return text
	}
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Decoded fields hold nothing that JSON cannot.
	return strings.TrimSuffix(b.String(), "\n")
}

func lineDiff(f verify.Field) []line {
	var from, to []byte
	if f.Type != verify.Added {
		from = asLines(f.From)
	}
	if f.Type != verify.Removed {
		to = asLines(f.To)
	}
	_, hunks, _ := strings.Cut(string(diff.Diff("", from, "", to)), "\n@@")
	var lines []line
	for text := range strings.Lines("@@" + hunks) {
		switch text = strings.TrimSuffix(text, "\n"); {
		case strings.HasPrefix(text, "@@") && len(lines) > 0:
			lines = append(lines, line{sign: " ", text: "…"})
		case !strings.HasPrefix(text, "@@") && (!strings.HasPrefix(text, `\`) || bytes.HasSuffix(from, newline) != bytes.HasSuffix(to, newline) && f.Type == verify.Changed):
			lines = append(lines, line{sign: text[:1], text: text[1:]})
		}
	}
	return lines
}

var newline = []byte("\n")

func asLines(value any) []byte {
	switch value := value.(type) {
	case string:
		return []byte(value)
	case manifest.Map:
		return manifest.Print(value)
	case []any:
		return bytes.TrimPrefix(manifest.Print(manifest.Map{"items": value}), []byte("items:\n"))
	}
	return []byte(inline(value))
}
