package secret

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"gitops-build/internal/manifest"
)

// characterClasses lets an altered text still pass as a number, as hex or as base64.
var characterClasses = []string{"0123456789", "abcdef", "ghijklmnopqrstuvwxyz", "ABCDEF", "GHIJKLMNOPQRSTUVWXYZ"}

// alter returns a text of the same length and shape, with other letters and digits. Punctuation stays, so
// that the text still splits and parses alike, unless there is nothing else or enough of it to fill a window.
func alter(text string) string {
	// Unlike a fixed shift, this does not turn "bcd" into a part of "bcde".
	shifts := rand.NewPCG(1, 2)
	altered := []byte(text)
	var kept []int
	keepsAll := true
	for i, c := range altered {
		if isSpace(c) {
			continue
		}
		if isEscape := i > 0 && text[i-1] == '\\'; !isEscape {
			altered[i] = otherByte(c, shifts.Uint64())
		}
		if altered[i] != c {
			kept, keepsAll = kept[:0], false
			continue
		}
		kept = append(kept, i)
		if len(kept) == windowSize {
			overwrite(altered, kept)
			kept, keepsAll = kept[:0], false
		}
	}
	if keepsAll {
		overwrite(altered, kept)
	}
	return string(altered)
}

func otherByte(c byte, random uint64) byte {
	if !utf8.RuneStart(c) {
		// The neighbour of a letter is often the same letter in the other case.
		return c ^ 2
	}
	for _, class := range characterClasses {
		if i := strings.IndexByte(class, c); i >= 0 {
			return class[(i+1+int(random%uint64(len(class)-1)))%len(class)]
		}
	}
	return c
}

func overwrite(text []byte, positions []int) {
	for _, i := range positions {
		if text[i] == 'x' {
			text[i] = 'y'
		} else {
			text[i] = 'x'
		}
	}
}

// alterSpans alters some parts of a text.
func alterSpans(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	altered := []byte(text)
	for _, s := range spans {
		copy(altered[s.start:], alter(text[s.start:s.end]))
	}
	return string(altered)
}

var documentToken = regexp.MustCompile(`[^\s:,"'{}\[\]]+`)

// alterValue alters a decrypted value so that a whole target is likely to render with it. Base64 still
// decodes to text. A document, such as a HelmRelease's values, keeps its keys and what isPublic accepts.
func alterValue(text string, isPublic func(string) bool) string {
	if decoded, ok := decodeBase64(text); ok && isReadable(decoded) {
		return base64.StdEncoding.EncodeToString([]byte(alterValue(string(decoded), isPublic)))
	}
	document := documentIn(text)
	if document == nil {
		return alter(text)
	}
	kept := map[string]bool{"true": true, "false": true, "null": true, "-": true, "---": true, "|": true, "|-": true, ">": true, ">-": true, "#": true}
	keep := func(text string) {
		for _, token := range documentToken.FindAllString(text, -1) {
			kept[token] = true
		}
	}
	manifest.Walk(document, func(path manifest.Path, scalar any) {
		for _, step := range path {
			if !step.IsItem {
				keep(step.Key)
			}
		}
		if text, isSecret := secretScalar(scalar); !isSecret || isPublic(text) {
			keep(text)
		}
	})
	return documentToken.ReplaceAllStringFunc(text, func(token string) string {
		if kept[token] {
			return token
		}
		return alter(token)
	})
}

func isReadable(data []byte) bool {
	isBinary := func(c rune) bool { return c == utf8.RuneError || !unicode.IsPrint(c) && !unicode.IsSpace(c) }
	return len(bytes.TrimSpace(data)) > 0 && !bytes.ContainsFunc(data, isBinary)
}

// documentIn returns the mapping that a value holds as JSON or as lines of YAML, or nil.
func documentIn(text string) manifest.Map {
	if !strings.Contains(text, "\n") && !json.Valid([]byte(text)) {
		return nil
	}
	values, err := manifest.Document{Text: []byte(text)}.Decode()
	if err != nil || len(values) != 1 {
		return nil
	}
	document, _ := values[0].(manifest.Map)
	return document
}

// secretScalar returns the text of a scalar in a document, and whether it is long enough to trace.
func secretScalar(scalar any) (string, bool) {
	if text, ok := scalar.(string); ok {
		return text, true
	}
	_, isBool := scalar.(bool)
	text := fmt.Sprint(scalar)
	return text, scalar != nil && !isBool && len(text) >= minDigits
}
