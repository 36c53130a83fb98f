package manifest

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v2"
)

// text prints a string in the plainest style that keeps it as it is. Lines after
// its first start at indent. A key is never folded.
func (p *printer) text(s string, indent int, isKey bool) {
	if !utf8.ValidString(s) {
		s = string([]rune(s))
	}
	isBlock := strings.Contains(s, "\n")
	switch {
	case needsEscapes(s), isBlock && (strings.HasSuffix(s, " ") || strings.Contains(s, " \n")), !isBlock && looksTyped(s):
		p.word(`"`)
		p.fold(s, indent, isKey, '"')
		p.write(`"`)
	case isBlock:
		p.block(s, indent)
	case isPlain(s):
		p.word("")
		p.fold(s, indent, isKey, 0)
	default:
		p.word("'")
		p.fold(s, indent, isKey, '\'')
		p.write("'")
	}
}

func isBreak(c rune) bool { return c == '\n' || c == '\r' || c == 0x85 || c == 0x2028 || c == 0x2029 }

func isPrintable(c rune) bool {
	return c >= ' ' && c <= '~' || c >= 0xA0 && c <= 0xFFFD && c != 0xFEFF && !isBreak(c)
}

func needsEscapes(s string) bool {
	for _, c := range s {
		if c != '\n' && !isPrintable(c) {
			return true
		}
	}
	return false
}

var keywords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null", "~"}

// looksTyped reports whether s without quotes would be read as something other
// than a string. What could be a number, a date or a keyword is left to the library.
func looksTyped(s string) bool {
	switch {
	case s == "" || s == "<<":
		return true
	case strings.IndexByte("+-."+digits, s[0]) >= 0:
		if strings.Trim(s, "+-._,: "+digits+"abcdefABCDEFxXoOtTzZiInN") != "" {
			return false
		}
	case len(s) > len("false") || !slices.Contains(keywords, strings.ToLower(s)):
		return false
	}
	text, err := yaml.Marshal(s)
	return err != nil || text[0] == '"'
}

// isPlain reports whether YAML's syntax lets a line of text go without quotes.
func isPlain(s string) bool {
	first, last := s[0], s[len(s)-1]
	switch {
	case strings.IndexByte(" #,[]{}&*!|>'\"%@`", first) >= 0, last == ' ', last == ':':
	case (first == '-' || first == '?') && (len(s) == 1 || s[1] == ' '):
	case strings.HasPrefix(s, "---"), strings.HasPrefix(s, "..."), strings.Contains(s, ": "), strings.Contains(s, " #"):
	default:
		return true
	}
	return false
}

// fold writes s for a kind of quote, or for none, and breaks long lines at spaces.
func (p *printer) fold(s string, indent int, isKey bool, quote byte) {
	for start := 0; ; {
		length := strings.IndexByte(s[start:], ' ')
		if length < 0 {
			p.write(escape(s[start:], quote))
			return
		}
		space := start + length
		p.write(escape(s[start:space], quote))
		start = space + 1
		isDouble := start < len(s) && s[start] == ' '
		if isKey || p.column <= foldAt || length == 0 || start == len(s) || isDouble && quote != '"' {
			p.write(" ")
			continue
		}
		if p.newLine(indent); isDouble {
			p.write(`\`)
		}
	}
}

var escapes = map[rune]string{
	0: `\0`, '\a': `\a`, '\b': `\b`, '\t': `\t`, '\n': `\n`, '\v': `\v`, '\f': `\f`, '\r': `\r`, 0x1B: `\e`,
	'"': `\"`, '\\': `\\`, 0x85: `\N`, 0x2028: `\L`, 0x2029: `\P`,
}

func escape(word string, quote byte) string {
	switch quote {
	case 0:
		return word
	case '\'':
		return strings.ReplaceAll(word, "'", "''")
	}
	var b strings.Builder
	for _, c := range word {
		switch {
		case isPrintable(c) && c != '"' && c != '\\':
			b.WriteRune(c)
		case escapes[c] != "":
			b.WriteString(escapes[c])
		case c <= 0xFF:
			fmt.Fprintf(&b, `\x%02X`, c)
		case c <= 0xFFFF:
			fmt.Fprintf(&b, `\u%04X`, c)
		default:
			fmt.Fprintf(&b, `\U%08X`, c)
		}
	}
	return b.String()
}

// block writes a literal block, whose header tells its indentation and its last line ends.
func (p *printer) block(s string, indent int) {
	p.word("|")
	if s[0] == ' ' || s[0] == '\n' {
		p.write("2")
	}
	if !strings.HasSuffix(s, "\n") {
		p.write("-")
	} else if s == "\n" || strings.HasSuffix(s, "\n\n") {
		p.write("+")
	}
	p.lineBreak()
	for line := range strings.Lines(s) {
		text, ends := strings.CutSuffix(line, "\n")
		if text != "" {
			p.newLine(indent)
			p.write(text)
		}
		if ends {
			p.lineBreak()
		}
	}
}
