package manifest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Error is a fault in a YAML file. It never quotes the file's values, which
// may be secret.
type Error struct {
	File   string
	Line   int
	Cause  string
	Advice string
}

func (e *Error) Error() string {
	switch {
	case e.File == "":
		return e.Cause
	case e.Line == 0:
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// Fix returns what the user should do.
func (e *Error) Fix() string { return e.Advice }

// Position returns the file and line at fault.
func (e *Error) Position() (string, int) { return e.File, e.Line }

const mappingAsKey = "a mapping is used as a key, as in an unquoted {{ … }}"

var parserLine = regexp.MustCompile(`^line (\d+): `)

// SyntaxError turns a YAML parser's error about d into an Error.
func (d Document) SyntaxError(err error) *Error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	e := d.errorf("correct the YAML there", "")
	line := 1
	if m := parserLine.FindStringSubmatch(cause); m != nil {
		line, _ = strconv.Atoi(m[1])
		cause = cause[len(m[0]):]
		e.Line = d.atLine(line).Line
	}
	if whitespace := d.explainWhitespace(line); whitespace != nil {
		return whitespace
	}
	switch {
	case strings.Contains(cause, "excessive aliasing"):
		return d.errRunawayAliases()
	case strings.Contains(cause, "exceeded max depth"):
		return d.errTooDeep()
	case strings.HasPrefix(cause, "invalid map key"):
		cause = mappingAsKey
	case strings.HasPrefix(cause, "cannot decode"):
		cause = "a value does not fit its !!tag"
	case strings.HasPrefix(cause, "unknown anchor"):
		cause = "an alias has no anchor; a value that starts with * needs quotes"
	}
	e.Cause = "invalid YAML: " + cause
	return e
}

func (d Document) errorf(advice, format string, args ...any) *Error {
	return &Error{File: d.File, Line: d.Line, Cause: fmt.Sprintf(format, args...), Advice: advice}
}

func (d Document) errRunawayAliases() *Error {
	return d.errorf("write the values out, or use fewer aliases", "YAML aliases expand past the limit")
}

func (d Document) errTooDeep() *Error {
	return d.errorf("flatten the data, or store it as a string", "nesting is deeper than the limit of %d levels", MaxDepth)
}

func (d Document) errRepeatedKey(key string) *Error {
	return d.errorf("remove one, or put a --- line between two objects", "the key %q is given twice", key)
}
