package manifest

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"gitops-build/internal/fault"
)

// ErrInvalid is the kind of each error about the content of a YAML file.
// Such an error never quotes the file's values, which may be secret.
var ErrInvalid = errors.New("invalid YAML or object")

const mappingAsKey = "a mapping is used as a key, as in an unquoted {{ … }}"

var parserLine = regexp.MustCompile(`^line (\d+): `)

// SyntaxError turns a YAML parser's error about d into one for the user.
func (d Document) SyntaxError(err error) *fault.Error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	at := d
	line := 1
	if m := parserLine.FindStringSubmatch(cause); m != nil {
		line, _ = strconv.Atoi(m[1])
		cause = cause[len(m[0]):]
		at = d.atLine(line)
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
	return at.errorf("correct the YAML there", "invalid YAML: %s", cause)
}

func (d Document) errorf(advice, format string, args ...any) *fault.Error {
	message := fmt.Sprintf(format, args...)
	switch {
	case d.File == "":
	case d.Line == 0:
		message = d.File + ": " + message
	default:
		message = fmt.Sprintf("%s:%d: %s", d.File, d.Line, message)
	}
	return fault.Errorf("%s", message).At(d.File, d.Line).WithFix("%s", advice).OfKind(ErrInvalid)
}

func (d Document) errRunawayAliases() *fault.Error {
	return d.errorf("write the values out, or use fewer aliases", "YAML aliases expand past the limit")
}

func (d Document) errTooDeep() *fault.Error {
	return d.errorf("flatten the data, or store it as a string", "nesting is deeper than the limit of %d levels", MaxDepth)
}

func (d Document) errRepeatedKey(key string) *fault.Error {
	return d.errorf("remove one, or put a --- line between two objects", "the key %q is given twice", key)
}
