// Package finding holds what a run tells the user about a target: the table of codes with their severities,
// and the Policy that judges a finding under --strict and --allow.
package finding

import (
	"fmt"
	"slices"
	"strings"

	"gitops-build/internal/manifest"
)

// Finding is something that the user should know about a target.
type Finding struct {
	Code     Code
	Severity Severity
	// Object is what the finding is about, or zero if that is the target.
	Object manifest.ID
	// Field and Missing tell the findings with one code about one object apart. Field is a path without list indexes,
	// or whatever else names the place. Missing is what the object refers to in vain.
	Field   string
	Missing manifest.ID
	Message string
	Fix     string
	File    string
	Line    int
	// RelatedFile is another file in which the cause may lie, or "".
	RelatedFile string
	// IsExisting is true if the base has the finding too.
	IsExisting bool
	// Allowed is true once --allow or a trailer has turned the finding into a note. IsAcknowledged says which.
	Allowed, IsAcknowledged bool
	// Trailers holds the lines that would let an error pass if a commit message had them.
	Trailers string
	// IsFatal is true for an error that means that the command could not do its work.
	IsFatal bool
	// IsUncertain makes the finding a warning at most, even under --strict.
	IsUncertain bool
	// IsGuess is IsUncertain, except under a Policy that trusts guesses. The finding is very likely true.
	IsGuess bool
	// Cause, if not empty, is shared by the findings that one fix would settle.
	Cause string
	// Wording holds the fixed text of the message and the fix, in which no secret can be.
	Wording string
}

// New returns a finding with a formatted message, and the severity that the table gives its code.
func New(code Code, format string, args ...any) Finding {
	return Finding{Code: code, Severity: code.kind().Severity, Message: fmt.Sprintf(format, args...), Wording: format}
}

// As gives the finding another severity than its code usually has.
func (f Finding) As(severity Severity) Finding {
	f.Severity = severity
	return f
}

// About ties the finding to an object.
func (f Finding) About(id manifest.ID) Finding {
	f.Object = id
	return f
}

// In ties the finding to a field of its object.
func (f Finding) In(field string) Finding {
	f.Field = field
	return f
}

// At ties the finding to a file. A line of 0 means the whole file.
func (f Finding) At(file string, line int) Finding {
	f.File = file
	f.Line = line
	return f
}

// On ties the finding to an object, and to the place that the object comes from.
func (f Finding) On(object manifest.Object) Finding {
	return f.About(object.ID).At(object.Origin, object.Line)
}

// WithFix says what the user should do.
func (f Finding) WithFix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	f.Wording += " " + format
	return f
}

// Because names the finding's cause, so that a report shows it once for all its objects.
func (f Finding) Because(cause string) Finding {
	f.Cause = cause
	return f
}

// List holds findings in the order in which they are reported.
type List []Finding

// Add appends the findings that the list lacks.
func (l *List) Add(more ...Finding) {
	for _, f := range more {
		if !slices.Contains(*l, f) {
			*l = append(*l, f)
		}
	}
}

// Grouped returns the list with only the first finding of each cause, which counts the others.
func (l List) Grouped() List {
	var grouped List
	first := map[Finding]int{}
	others := map[int]int{}
	for _, f := range l {
		key := Finding{Code: f.Code, Severity: f.Severity, Allowed: f.Allowed, IsExisting: f.IsExisting, Cause: f.Cause}
		if i, seen := first[key]; seen && f.Cause != "" && !f.IsAcknowledged {
			others[i]++
			if !strings.Contains(grouped[i].Trailers, f.Trailers) {
				grouped[i].Trailers += f.Trailers
			}
			continue
		}
		first[key] = len(grouped)
		grouped = append(grouped, f)
	}
	for i, count := range others {
		grouped[i].Message += fmt.Sprintf(" (and %d more like it)", count)
	}
	return grouped
}

// Blocking reports whether any finding is an error.
func (l List) Blocking() bool {
	return slices.ContainsFunc(l, func(f Finding) bool { return f.Severity == Error })
}
