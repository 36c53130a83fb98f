package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Print returns fields as kustomize prints them: keys sorted, no comments, no
// aliases, and quotes only where the meaning needs them.
//
// The YAML library that kustomize prints with takes a fifth of a build's time,
// and its order of keys such as a2, a10 and a1b changes from run to run. A
// property test holds this printer to the library's bytes everywhere else.
func Print(fields Map) []byte {
	p := printers.Get().(*printer)
	defer printers.Put(p)
	*p = printer{out: p.out[:0], fresh: true}
	p.value(fields, -indentStep, false)
	p.newLine(0)
	return bytes.Clone(p.out)
}

// printers keep their buffers, which a large CRD would otherwise grow many times over.
var printers = sync.Pool{New: func() any { return new(printer) }}

const (
	indentStep = 2
	// foldAt is the column after which a space becomes a line break.
	foldAt = 80
	// maxKey is the longest key that needs no "? " before it.
	maxKey = 128
)

type printer struct {
	out []byte
	// column counts characters. fresh is true while the line holds only
	// indentation and the marks that act as it: "-", "?" and a ":" on its own.
	column int
	fresh  bool
}

func (p *printer) write(text string) {
	p.out = append(p.out, text...)
	p.column += utf8.RuneCountInString(text)
	p.fresh = false
}

// word writes text after a space, unless the line has one or is empty.
func (p *printer) word(text string) {
	if p.column > 0 && p.out[len(p.out)-1] != ' ' {
		p.write(" ")
	}
	p.write(text)
}

// newLine moves to a column, on this line if that is still fresh.
func (p *printer) newLine(indent int) {
	if !p.fresh || p.column > indent {
		p.lineBreak()
	}
	if p.column < indent {
		p.out, p.column = append(p.out, strings.Repeat(" ", indent-p.column)...), indent
	}
}

func (p *printer) lineBreak() { p.out, p.column, p.fresh = append(p.out, '\n'), 0, true }

func (p *printer) mark(indent int, text string) {
	p.newLine(indent)
	p.write(text)
	p.fresh = true
}

// value prints a value whose parent is at indent. afterKey is true right after "key:".
func (p *printer) value(value any, indent int, afterKey bool) {
	switch value := value.(type) {
	case Map:
		p.mapping(value, indent+indentStep)
	case []any:
		if len(value) == 0 {
			p.word("[]")
		} else if !afterKey {
			indent += indentStep
		}
		for _, item := range value {
			p.mark(indent, "-")
			p.value(item, indent, false)
		}
	case string:
		p.text(value, indent+indentStep, false)
	case *Schema:
		p.out, p.column, p.fresh = append(p.out, value.printed...), 0, true
	case nil:
		p.word("null")
	case float64:
		p.word(strconv.FormatFloat(value, 'g', -1, 64))
		// A number in a document within a string keeps its spelling.
	case bool, int64, uint64, json.Number:
		p.word(fmt.Sprint(value))
	default:
		panic(fmt.Sprintf("a Map cannot hold a %T", value))
	}
}

func (p *printer) mapping(fields Map, indent int) {
	if len(fields) == 0 {
		p.word("{}")
		return
	}
	keys := Keys(fields)
	slices.SortStableFunc(keys, compareKeys)
	for _, key := range keys {
		isSimple := len(key) <= maxKey && !strings.ContainsFunc(key, isBreak)
		if isSimple {
			p.newLine(indent)
			p.text(key, indent+indentStep, true)
			p.write(":")
		} else {
			p.mark(indent, "?")
			p.text(key, indent+indentStep, false)
			p.mark(indent, ":")
		}
		p.value(fields[key], indent, isSimple)
	}
}

// compareKeys puts other characters before letters, and numbers in their order.
func compareKeys(a, b string) int {
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	if i == len(a) || i == len(b) {
		return len(a) - len(b)
	}
	for i > 0 && !utf8.RuneStart(a[i]) {
		i--
	}
	x, _ := utf8.DecodeRuneInString(a[i:])
	y, _ := utf8.DecodeRuneInString(b[i:])
	switch xIsLetter, yIsLetter := unicode.IsLetter(x), unicode.IsLetter(y); {
	case xIsLetter && yIsLetter:
		return cmp.Compare(x, y)
	case xIsLetter:
		return 1
	case yIsLetter:
		return -1
	}
	// A zero within a number is not a leading zero.
	var carry int64
	if shared := a[len(strings.TrimRight(a[:i], digits)):i]; (x == '0' || y == '0') && strings.Trim(shared, "0") != "" {
		carry = 1
	}
	aValue, aLength := leadingNumber(a[i:], carry)
	bValue, bLength := leadingNumber(b[i:], carry)
	return cmp.Or(cmp.Compare(aValue, bValue), aLength-bLength, cmp.Compare(x, y))
}

const digits = "0123456789"

func leadingNumber(text string, value int64) (int64, int) {
	length := len(text) - len(strings.TrimLeft(text, digits))
	for _, digit := range text[:length] {
		value = value*10 + int64(digit-'0')
	}
	return value, length
}
