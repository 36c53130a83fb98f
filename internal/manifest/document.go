package manifest

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// Limits on input. Anything past them is refused, not truncated.
const (
	// MaxSize bounds a file, an unpacked archive, a download and a program's output.
	MaxSize = 256 << 20
	// MaxDepth bounds the nesting of mappings and lists.
	MaxDepth = 1000
)

// Document is one document of a YAML stream, not yet parsed.
type Document struct {
	File string
	// Line is the document's first line in File, or 0 if File was not its
	// source line for line, as with a template.
	Line int
	Text []byte
}

// UTF8 returns data without its byte order mark, decoded if it is UTF-16.
func UTF8(data []byte) []byte {
	if bytes.HasPrefix(data, []byte{0xFF, 0xFE}) || bytes.HasPrefix(data, []byte{0xFE, 0xFF}) {
		if text, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(data); err == nil {
			return text
		}
	}
	return bytes.TrimPrefix(data, bom)
}

var bom = utf8.AppendRune(nil, '\uFEFF')

// Split cuts a stream into documents. The cut needs no parser, because YAML
// gives "---" at the start of a line no other meaning.
func Split(file string, data []byte) []Document {
	data = UTF8(data)
	// Files that were joined keep their byte order marks.
	data = bytes.ReplaceAll(data, append([]byte("\n"), bom...), []byte("\n"))
	var docs []Document
	start, startLine, offset, number := 0, 1, 0, 0
	inDirectives := false
	for line := range bytes.Lines(data) {
		number++
		if isMarker(line) && !inDirectives && offset > start {
			docs = append(docs, Document{File: file, Line: startLine, Text: data[start:offset]})
			start, startLine = offset, number
		}
		if line[0] != '#' && line[0] != '\n' && line[0] != '\r' {
			inDirectives = bytes.HasPrefix(line, []byte("%YAML")) || bytes.HasPrefix(line, []byte("%TAG"))
		}
		offset += len(line)
	}
	if start < len(data) {
		docs = append(docs, Document{File: file, Line: startLine, Text: data[start:]})
	}
	return docs
}

func isMarker(line []byte) bool {
	rest, ok := bytes.CutPrefix(line, []byte("---"))
	return ok && (len(rest) == 0 || bytes.IndexByte([]byte(" \t\r\n"), rest[0]) >= 0)
}

// contentLine returns the line at which the document's content starts.
func (d Document) contentLine() int {
	if d.Line == 0 {
		return 0
	}
	number := d.Line
	for line := range bytes.Lines(d.Text) {
		if isContent(line) {
			return number
		}
		number++
	}
	return d.Line
}

func isContent(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) > 0 && line[0] != '#' && !isMarker(line)
}
