package manifest

import (
	"bytes"
	"regexp"
	"strings"

	yaml "go.yaml.in/yaml/v3"
)

// noBreakSpace comes with text that is copied from a web page or a chat. It looks like a space, and to YAML it is a letter.
const noBreakSpace = "\u00a0"

var (
	tabIndent = regexp.MustCompile(`^[ -]*\t`)
	// structuralNoBreakSpace matches a line with one in its indentation, or after its dash or its key's colon.
	structuralNoBreakSpace = regexp.MustCompile(`^[ -]*(?:[\w./-]+:)?` + noBreakSpace)
)

// explainWhitespace returns the error for invisible whitespace that a parser has failed on, or nil.
// Parsers name a line close to the fault, and not always its own.
func (d Document) explainWhitespace(line int, cause string) *Error {
	mayBeTab := strings.Contains(cause, "cannot start any token") || strings.Contains(cause, "tab character")
	lines := bytes.Split(d.Text, []byte("\n"))
	for _, number := range []int{line, line + 1, line - 1, line + 2} {
		switch {
		case number < 1 || number > len(lines):
		case mayBeTab && tabIndent.Match(lines[number-1]):
			return d.atLine(number).errorf("indent with spaces", "invalid YAML: the line is indented with a tab")
		case structuralNoBreakSpace.Match(lines[number-1]):
			return d.atLine(number).errNoBreakSpace()
		}
	}
	return nil
}

// CheckNoBreakSpaces fails if a no-break space has changed the structure of valid YAML. An
// indented key then lands on another level, and a list item or a mapping becomes text.
func (d Document) CheckNoBreakSpaces() error {
	var root yaml.Node
	if !bytes.Contains(d.Text, []byte(noBreakSpace)) || yaml.Unmarshal(d.Text, &root) != nil {
		return nil //nolint:nilerr // Decode reports syntax errors.
	}
	lines := bytes.Split(d.Text, []byte("\n"))
	var found *yaml.Node
	anyNode(&root, func(node *yaml.Node) bool {
		if node.Kind == yaml.ScalarNode && node.Style == 0 && node.Line <= len(lines) && structuralNoBreakSpace.MatchString(node.Value) {
			// A value after its key is data, whatever it starts with.
			if line := lines[node.Line-1]; node.Column <= len(line) && len(bytes.Trim(line[:node.Column-1], " -")) == 0 {
				found = node
			}
		}
		return found != nil
	})
	if found == nil {
		return nil
	}
	return d.atLine(found.Line).errNoBreakSpace()
}

// atLine returns d with the position of one of its lines.
func (d Document) atLine(number int) Document {
	if d.Line > 0 {
		d.Line += number - 1
	}
	return d
}

func (d Document) errNoBreakSpace() *Error {
	return d.errorf("replace it with an ordinary space, or quote the text if it is meant", "the line has a no-break space (U+00A0) where YAML needs a space")
}
