package finding

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// TrailerKey starts the line of a commit message that acknowledges a finding.
const TrailerKey = "Gitops-Allow"

// Trailer acknowledges the findings with one code about one object.
type Trailer struct {
	Code Code
	// Object is KIND/NAME or KIND/NAMESPACE/NAME.
	Object string
}

func (t Trailer) String() string { return fmt.Sprintf("%s: %s:%s", TrailerKey, t.Code, t.Object) }

// A squash merge indents the messages that it joins, or makes a list of them.
var trailerLine = regexp.MustCompile(`(?im)^[ \t*-]*` + TrailerKey + `:[ \t]*(\S*)`)

// ParseTrailers returns the trailers on any line of some commit messages, and an error for each that can have no
// effect.
func ParseTrailers(messages string) (trailers []Trailer, mistakes []error) {
	for _, match := range trailerLine.FindAllStringSubmatch(messages, -1) {
		code, object, _ := strings.Cut(match[1], ":")
		trailer := Trailer{Code: Code(code), Object: object}
		if reason := trailer.whyVoid(); reason != "" {
			mistakes = append(mistakes, fault.Errorf("the trailer %s: %s has no effect, since %s",
				TrailerKey, match[1], reason).WithFix("use the line that the error prints, if it has one"))
		} else {
			trailers = append(trailers, trailer)
		}
	}
	return trailers, mistakes
}

func (t Trailer) whyVoid() string {
	switch {
	case t.Code.Row() < 0:
		return "it does not start with the code of a finding"
	case t.Code.RefusesTrailer():
		return "no trailer lets " + string(t.Code) + " pass"
	case !strings.Contains(t.Object, "/") || strings.Contains(t.Object, "*"):
		return "it does not name one object as KIND/NAME"
	}
	return ""
}

func shortName(id manifest.ID) string { return id.Kind + "/" + id.Name }

var variable = regexp.MustCompile(`\$\{[^}]*\}`)

// covers lets a variable in an object's name stand for any text. A cluster's artifact leaves its variables to Flux,
// and the trailer has the name that the review showed.
func (t Trailer) covers(f Finding) bool {
	names := func(name string) bool { return manifest.Matches(variable.ReplaceAllString(name, "*"), t.Object) }
	return t.Code == f.Code && (names(shortName(f.Object)) || names(f.Object.String()))
}

// acknowledge lets each error pass that a trailer covers, and tells each other one which line it needs.
func acknowledge(findings List, trailers func() []Trailer) {
	namesakes := map[Trailer][]manifest.ID{}
	for _, f := range findings {
		short := Trailer{f.Code, shortName(f.Object)}
		if f.Severity == Error && !slices.Contains(namesakes[short], f.Object) {
			namesakes[short] = append(namesakes[short], f.Object)
		}
	}
	for i, f := range findings {
		if f.Severity != Error {
			continue
		}
		isCovered := slices.ContainsFunc(trailers(), func(t Trailer) bool { return t.covers(f) })
		needed := Trailer{f.Code, shortName(f.Object)}
		if len(namesakes[needed]) > 1 {
			needed.Object = f.Object.String()
		}
		switch {
		case f.Object.Name == "" || needed.whyVoid() != "":
		case isCovered:
			findings[i] = f.allowed()
			findings[i].IsAcknowledged = true
		case !strings.ContainsFunc(needed.Object, unicode.IsSpace):
			findings[i].Trailers = needed.String() + "\n"
		}
	}
}
