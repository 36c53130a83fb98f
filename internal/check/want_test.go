package check_test

import (
	"fmt"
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

var (
	// likeWant matches each comment that is probably meant as a want, and wantComment one that is written correctly.
	likeWant    = regexp.MustCompile(`(?i)#\s*w[ant]{3}s?\b.*`)
	wantComment = regexp.MustCompile(`^# want ([a-z-]+)(?: (error|warning|note))?(?: "(.*)")?$`)
	separator   = regexp.MustCompile(`(?m)^---`)
)

// wantsIn returns the want comments of a file.
func wantsIn(file, text string) ([]want, error) {
	var wants []want
	first := 1
	for _, document := range separator.Split(text, -1) {
		next := first + strings.Count(document, "\n")
		for _, comment := range likeWant.FindAllString(document, -1) {
			parts := wantComment.FindStringSubmatch(strings.TrimSpace(comment))
			if parts == nil {
				return nil, fmt.Errorf(`%s: %q is not of the form: # want CODE [SEVERITY] ["TEXT"]`, file, comment)
			}
			wants = append(wants, want{
				source: strings.TrimSpace(file + " " + comment),
				code:   finding.Code(parts[1]), severity: finding.Severity(parts[2]), text: parts[3],
				file: file, first: first, last: next - 1,
			})
		}
		first = next
	}
	return wants, nil
}

func (w want) matches(f finding.Finding) bool {
	isInPlace := w.file == "" || f.File == w.file && w.first <= f.Line && f.Line <= w.last
	hasSeverity := w.severity == "" || f.Severity == w.severity
	return f.Code == w.code && isInPlace && hasSeverity && strings.Contains(f.Message, w.text)
}

func TestAWantMatchesOnlyItsOwnFinding(t *testing.T) {
	const text = "a: 1\n--- # second\nb: 2\nc: 3 # want empty-output error \"no objects\"\n---\nd: 4\n"
	wants, err := wantsIn("a.yaml", text)
	wanted := finding.New(finding.EmptyOutput, "there are no objects")
	if err != nil || len(wants) != 1 ||
		!wants[0].matches(wanted.At("a.yaml", 3)) || !wants[0].matches(wanted.At("a.yaml", 4)) {
		t.Fatalf("%+v does not match its finding: %v", wants, err)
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

func TestAMisspeltWantIsRefused(t *testing.T) {
	for _, comment := range []string{"#want a", "# want: a", "# wnat a", "# wants a", "# Want a", "# want a eror"} {
		if _, err := wantsIn("a.yaml", "a: 1 "+comment); err == nil {
			t.Errorf("%q is ignored", comment)
		}
	}
}
