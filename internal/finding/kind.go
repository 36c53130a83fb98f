package finding

import "slices"

// Code names a kind of finding.
type Code string

// Severity says what a finding does to a run.
type Severity string

const (
	// Error stops verify and push.
	Error Severity = "error"
	// Warning is always printed.
	Warning Severity = "warning"
	// Note is printed with -v, and in JSON.
	Note Severity = "note"
	// Off is for a Policy only. A finding that it gives this severity is not reported.
	Off Severity = "off"
)

// Topic is a section of docs/findings.md.
type Topic string

// The topics.
const (
	Objects        Topic = "Objects"
	Kustomizations Topic = "Kustomizations"
	Charts         Topic = "Charts and HelmReleases"
	Clusters       Topic = "Clusters"
	Reconciliation Topic = "Reconciliation"
	Validation     Topic = "Validation"
	Publishing     Topic = "Secrets and publishing"
	Drift          Topic = "Drift"
)

// Kind is a row of the table of codes.
type Kind struct {
	Code Code
	// Severity is that of a new finding.
	Severity Severity
	// IsStrict is true if the finding predicts trouble in the cluster. --strict turns its warning into an error.
	IsStrict bool
	// RefusesTrailer is true if no commit message can let the finding pass: it exposes a secret, or nothing can ship.
	RefusesTrailer bool
	Topic          Topic
	// When, Fix and Varies are Markdown for the docs. Varies describes a severity that is not always the same.
	When, Fix, Varies string
}

var kinds []Kind

func define(kind Kind) Code {
	kinds = append(kinds, kind)
	return kind.Code
}

// Kinds returns the table of codes.
func Kinds() []Kind { return slices.Clone(kinds) }

// Row returns the position of the code in the table, or -1 if it is not a code.
func (c Code) Row() int {
	return slices.IndexFunc(kinds, func(kind Kind) bool { return kind.Code == c })
}

// kind returns the code's row of the table. A code that has none is an error, so that it cannot pass unseen.
func (c Code) kind() Kind {
	if row := c.Row(); row >= 0 {
		return kinds[row]
	}
	return Kind{Code: c, Severity: Error}
}

// RefusesTrailer is as in Kind.
func (c Code) RefusesTrailer() bool { return c.kind().RefusesTrailer }

// StrictCodes returns the codes whose warnings --strict turns into errors.
func StrictCodes() []Code {
	var codes []Code
	for _, kind := range kinds {
		if kind.IsStrict {
			codes = append(codes, kind.Code)
		}
	}
	return codes
}
