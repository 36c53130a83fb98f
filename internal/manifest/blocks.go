package manifest

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// decodeBlocks is DecodeMap for a CRD's schema or a printed object, on which the YAML library would spend much of a
// run. Programs write those as nested blocks of words, numbers and descriptions, which are read here.
// Every other value goes to the library, and a fuzz test holds the result to the library's.
func decodeBlocks(block []byte) (Map, error) {
	if fields, ok := readBlocks(string(block)); ok {
		return fields, nil
	}
	return DecodeMap(block)
}

// readBlocks reports false if the text as a whole needs the library.
func readBlocks(text string) (Map, bool) {
	if !strings.HasSuffix(text, "\n") || hasUnusualCharacter(text) {
		return nil, false
	}
	r := blockReader{text: text}
	r.nextLine()
	// In the first column, a line may also end the document.
	if r.indent < 0 || r.indent == 0 && (strings.Contains(text, "\n---") || strings.Contains(text, "\n...")) {
		return nil, false
	}
	fields := r.mapping()
	return fields, !r.failed && r.indent < 0
}

// hasUnusualCharacter reports whether YAML may take a character for a line break or a space, or refuse it.
func hasUnusualCharacter(text string) bool {
	for _, c := range text {
		if c < ' ' && c != '\n' || c > '~' && (c == utf8.RuneError || !unicode.IsGraphic(c)) {
			return true
		}
	}
	return false
}

// maxBlockIndent keeps the nesting far below MaxDepth.
const maxBlockIndent = 400

type blockReader struct {
	// text starts at the next thing to read, which stands in the column indent. At the end, indent is -1.
	text   string
	indent int
	failed bool
}

func (r *blockReader) fail() { r.text, r.indent, r.failed = "", -1, true }

// nextLine moves from the start of a line to the first character of the next one that is not blank.
func (r *blockReader) nextLine() {
	content := strings.TrimLeft(r.text, " \n")
	skipped := r.text[:len(r.text)-len(content)]
	r.text, r.indent = content, len(skipped)-strings.LastIndexByte(skipped, '\n')-1
	if content == "" {
		r.indent = -1
	} else if r.indent > maxBlockIndent || content[0] == '#' {
		r.fail()
	}
}

func (r *blockReader) isAtItem() bool { return strings.HasPrefix(r.text, "- ") }

// keyLength returns the length of the word before the colon that text starts with, or 0.
func keyLength(text string) int {
	n := strings.IndexFunc(text, func(c rune) bool { return !isLetter(c) && (c < '-' || c > '9') && c != '_' })
	if n < 1 || n > 100 || text[n] != ':' || text[n+1] != ' ' && text[n+1] != '\n' || !isPlainString(text[:n]) {
		return 0
	}
	return n
}

func isLetter(c rune) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

var specialWords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}

// isPlainString reports whether text, without quotes, is certain to be that string.
func isPlainString(text string) bool {
	return text != "" && isLetter(rune(text[0])) && !strings.HasSuffix(text, ":") && !strings.Contains(text, ": ") && !strings.Contains(text, " #") &&
		(len(text) > len("false") || !slices.Contains(specialWords, strings.ToLower(text)))
}

func (r *blockReader) mapping() Map {
	fields, indent := Map{}, r.indent
	for r.indent == indent {
		n := keyLength(r.text)
		if n == 0 {
			r.otherEntry(fields)
			continue
		}
		key := r.text[:n]
		if r.text[n+1] == ' ' {
			fields[key] = r.scalar(n + len(": "))
			continue
		}
		r.text = r.text[n+len(":\n"):]
		switch r.nextLine(); {
		case r.indent >= indent && r.isAtItem():
			fields[key] = r.sequence()
		case r.indent > indent:
			fields[key] = r.mapping()
		default:
			fields[key] = nil
		}
	}
	if r.indent > indent {
		r.fail()
	}
	return fields
}

// otherEntry reads an entry whose key is not a plain word, such as "on" or $ref.
func (r *blockReader) otherEntry(fields Map) {
	if !strings.ContainsAny(r.text[:1], `"'$_`) {
		r.fail()
		return
	}
	entry, ok := r.library(r.extent()).(Map)
	if maps.Copy(fields, entry); !ok {
		r.fail()
	}
}

func (r *blockReader) sequence() []any {
	items, indent := []any{}, r.indent
	for r.indent == indent && r.isAtItem() {
		if keyLength(r.text[len("- "):]) == 0 {
			items = append(items, r.scalar(len("- ")))
			continue
		}
		r.text, r.indent = r.text[len("- "):], indent+len("- ")
		items = append(items, r.mapping())
	}
	if r.indent > indent {
		r.fail()
	}
	return items
}

// extent returns the current line, and those that follow it and are blank or nested deeper.
func (r *blockReader) extent() string {
	size := 0
	for line := range strings.Lines(r.text) {
		if content := strings.TrimLeft(line, " "); size > 0 && content != "\n" && len(line)-len(content) <= r.indent {
			break
		}
		size += len(line)
	}
	return r.text[:size]
}

// scalar reads the value of an entry or item, which starts at an offset in the line.
func (r *blockReader) scalar(offset int) any {
	extent := r.extent()
	if value, ok := simpleValue(extent[offset:]); ok {
		r.text = r.text[len(extent):]
		r.nextLine()
		return value
	}
	switch holder := r.library(extent).(type) {
	case Map:
		if value, ok := holder[extent[:offset-len(": ")]]; ok && len(holder) == 1 {
			return value
		}
	case []any:
		if len(holder) == 1 {
			return holder[0]
		}
	}
	r.fail()
	return nil
}

// library reads the next entry or item with the YAML library, as a mapping or list of one.
func (r *blockReader) library(extent string) any {
	values, err := Document{Text: []byte(strings.Repeat(" ", r.indent) + extent)}.Decode()
	if err != nil || len(values) != 1 {
		r.fail()
		return nil
	}
	r.text = r.text[len(extent):]
	r.nextLine()
	return values[0]
}

// simpleValue reads the forms that nearly all values have. text ends with a line break.
func simpleValue(text string) (any, bool) {
	line := text[:len(text)-1]
	switch line {
	case "true", "false":
		return line == "true", true
	case "null":
		return nil, true
	case "{}":
		return Map{}, true
	case "[]":
		return []any{}, true
	case "0":
		return int64(0), true
	case "":
		return nil, false
	}
	if strings.Contains(line, "\n") {
		return simpleString(text)
	}
	switch first := line[0]; {
	case first == '"' || first == '\'':
		inner, isClosed := strings.CutSuffix(line[1:], line[:1])
		return inner, isClosed && !strings.ContainsAny(inner, `\`+line[:1])
	case first >= '1' && first <= '9' && strings.Trim(line, digits) == "":
		number, err := strconv.ParseInt(line, 10, 64)
		return number, err == nil
	case first == '/' || strings.HasPrefix(line, "./") || strings.HasPrefix(line, "--") || isQuantityOrVersion(line):
		return line, isPlain(line)
	}
	return simpleString(text)
}

// isQuantityOrVersion reports whether a text starts with a digit, and is certain to be neither a number nor a date.
func isQuantityOrVersion(text string) bool {
	return text[0] >= '0' && text[0] <= '9' && (strings.ContainsAny(text, "GKMhkms/") || strings.Count(text, ".") > 1)
}

// simpleString reads a literal block, or a plain string that may be folded over lines.
func simpleString(text string) (string, bool) {
	first, rest, _ := strings.Cut(text, "\n")
	if first == "|" || first == "|-" {
		body, ok := literalBody(rest)
		if first == "|" {
			body += "\n"
		}
		return body, ok
	}
	joined := strings.TrimRight(first, " ")
	for line := range strings.Lines(rest) {
		if line = strings.Trim(line, " \n"); line == "" {
			return "", false
		}
		joined += " " + line
	}
	return joined, isPlainString(joined)
}

// literalBody returns the lines of a literal block without their indentation and their last line breaks.
func literalBody(lines string) (string, bool) {
	indent := lines[:len(lines)-len(strings.TrimLeft(lines, " "))]
	if indent == "" || lines[len(indent)] == '\n' {
		return "", false
	}
	var body strings.Builder
	body.Grow(len(lines))
	for line := range strings.Lines(lines) {
		content, ok := strings.CutPrefix(line, indent)
		if !ok && line != "\n" {
			return "", false
		}
		body.WriteString(content)
	}
	return strings.TrimRight(body.String(), "\n"), true
}
