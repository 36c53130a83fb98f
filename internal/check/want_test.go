package check_test

import (
	"regexp"
	"strings"
	"testing"

	"gitops-build/internal/finding"
)

// want is a comment that asks for one finding.
type want struct {
	source string
	code   finding.Code
	// severity and text are "" if any will do.
	severity finding.Severity
	text     string
	// file is "" if the finding may lie anywhere. first and last are the lines of the comment's YAML document.
	file        string
	first, last int
}

var wantComment = regexp.MustCompile(`^([a-z-]+)(?: (error|warning|note))?(?: "(.*)")?$`)

// wantsIn returns the want comments of a file.
func wantsIn(t *testing.T, file, text string) []want {
	var wants []want
	first := 1
	for document := range strings.SplitSeq(text, "\n---\n") {
		last := first + strings.Count(document, "\n")
		for line := range strings.Lines(document) {
			_, comment, hasWant := strings.Cut(strings.TrimSpace(line), "# want ")
			if !hasWant {
				continue
			}
			parts := wantComment.FindStringSubmatch(comment)
			if parts == nil {
				t.Fatalf(`%q is not of the form: # want CODE [SEVERITY] ["TEXT"]`, line)
			}
			wants = append(wants, want{
				source: strings.TrimSpace(file + " # want " + comment),
				code:   finding.Code(parts[1]), severity: finding.Severity(parts[2]), text: parts[3],
				file: file, first: first, last: last,
			})
		}
		first = last + 2
	}
	return wants
}

func (w want) matches(f finding.Finding) bool {
	isInPlace := w.file == "" || f.File == w.file && w.first <= f.Line && f.Line <= w.last
	hasSeverity := w.severity == "" || f.Severity == w.severity
	return f.Code == w.code && isInPlace && hasSeverity && strings.Contains(f.Message, w.text)
}

func TestAWantMatchesOnlyItsOwnFinding(t *testing.T) {
	wants := wantsIn(t, "a.yaml", "a: 1\n---\nb: 2\nc: 3 # want empty-output error \"no objects\"\n---\nd: 4\n")
	wanted := finding.New(finding.EmptyOutput, "there are no objects")
	if len(wants) != 1 || !wants[0].matches(wanted.At("a.yaml", 3)) || !wants[0].matches(wanted.At("a.yaml", 4)) {
		t.Fatalf("%+v does not match its finding", wants)
	}
	for name, other := range map[string]finding.Finding{
		"the document before": wanted.At("a.yaml", 1),
		"the document after":  wanted.At("a.yaml", 6),
		"another file":        wanted.At("b.yaml", 3),
		"another severity":    wanted.At("a.yaml", 3).As(finding.Note),
		"another text":        finding.New(finding.EmptyOutput, "something else").At("a.yaml", 3),
		"another code":        finding.New(finding.PathMissing, "no objects").At("a.yaml", 3).As(finding.Error),
	} {
		if wants[0].matches(other) {
			t.Errorf("it matches a finding in %s", name)
		}
	}
}
