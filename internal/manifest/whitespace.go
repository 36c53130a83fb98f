package manifest

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"gitops-build/internal/fault"

	yaml "go.yaml.in/yaml/v3"
)

// noBreakSpaces come with text that is copied from a web page or a chat. They look like spaces, and to YAML they are letters.
const noBreakSpaces = "\u00a0\u202f\u2007"

var (
	noBreakSpace = regexp.MustCompile(`[` + noBreakSpaces + `]`)
	tabIndent    = regexp.MustCompile(`^[ -]*\t`)
	// lostSeparator matches a dash or a key, with a no-break space after it. A capitalized word is more likely the start of a sentence.
	lostSeparator = regexp.MustCompile(`^(?:-|(?:[a-z0-9]|[A-Z][A-Z_0-9])[\w./-]*:)[` + noBreakSpaces + `]`)
)

// explainWhitespace returns the error for invisible whitespace that a parser has failed on, or nil. Parsers name
// a line close to the fault, so each nearby line is tried with ordinary spaces, to see if the error changes.
func (d Document) explainWhitespace(line int) *fault.Error {
	lines := strings.Split(string(d.Text), "\n")
	changesError := func(number int, repaired string) bool {
		edited := slices.Clone(lines)
		edited[number-1] = repaired
		return repaired != lines[number-1] && syntaxErrorOf(edited) != syntaxErrorOf(lines)
	}
	for _, number := range []int{line, line + 1, line - 1, line + 2} {
		if number < 1 || number > len(lines) {
			continue
		}
		text := lines[number-1]
		if tabIndent.MatchString(text) && changesError(number, strings.ReplaceAll(text, "\t", "  ")) {
			return d.atLine(number).errorf("indent with spaces", "invalid YAML: the line is indented with a tab")
		}
		if changesError(number, noBreakSpace.ReplaceAllString(text, " ")) {
			return d.atLine(number).errNoBreakSpace()
		}
	}
	return nil
}

func syntaxErrorOf(lines []string) string {
	if err := yaml.Unmarshal([]byte(strings.Join(lines, "\n")), &yaml.Node{}); err != nil {
		return err.Error()
	}
	return ""
}

// CheckNoBreakSpaces fails if a no-break space has changed the structure of valid YAML. An
// indented key then moves to another level, and a list item or a mapping becomes text.
func (d Document) CheckNoBreakSpaces() error {
	var root yaml.Node
	hasOne := slices.ContainsFunc([]rune(noBreakSpaces), func(r rune) bool { return bytes.ContainsRune(d.Text, r) })
	if !hasOne || yaml.Unmarshal(d.Text, &root) != nil {
		return nil //nolint:nilerr // Decode reports syntax errors.
	}
	lines := strings.Split(string(d.Text), "\n")
	line := 0
	anyNode(&root, func(parent *yaml.Node) bool {
		for i, node := range parent.Content {
			if node.Kind == yaml.ScalarNode && node.Style == 0 && node.Line <= len(lines) &&
				isMisread(node, parent.Kind == yaml.MappingNode && i%2 == 0, []rune(lines[node.Line-1])) {
				line = node.Line
				break
			}
		}
		return line > 0
	})
	if line == 0 {
		return nil
	}
	return d.atLine(line).errNoBreakSpace()
}

// isMisread reports whether a plain scalar has taken in a no-break space that was meant as structure.
func isMisread(node *yaml.Node, isKey bool, line []rune) bool {
	before := string(line[:min(node.Column-1, len(line))])
	text := strings.TrimLeft(node.Value, noBreakSpaces)
	if text != node.Value {
		// A block scalar whose header is not recognised runs on as text.
		return isKey || strings.TrimSpace(before) == "" || strings.HasPrefix(text, "| ") || strings.HasPrefix(text, "|- ")
	}
	// A value after its key is data, whatever it starts with.
	return lostSeparator.MatchString(text) && (isKey || strings.Trim(before, " -") == "") || lostItem.MatchString(text)
}

// lostItem matches a list item that has become the next line of the item before it.
var lostItem = regexp.MustCompile(` [` + noBreakSpaces + `]+- `)

// atLine returns d with the position of one of its lines.
func (d Document) atLine(number int) Document {
	if d.Line > 0 {
		d.Line += number - 1
	}
	return d
}

func (d Document) errNoBreakSpace() *fault.Error {
	return d.errorf("replace it with an ordinary space, or quote the text if it is meant", "the line has a no-break space where YAML needs an ordinary one")
}
