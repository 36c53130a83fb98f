package finding

import (
	"slices"
	"strings"

	"gitops-build/internal/fault"
	"gitops-build/internal/manifest"
)

// Policy decides how severe the findings about one target are.
type Policy struct {
	// Severities replaces the severity of some codes, before Strict and Allow apply. It may be nil.
	Severities map[Code]Severity
	Strict     bool
	// Allow holds entries of the form CODE or CODE:KIND/NAME.
	Allow []string
	// Fatal lists the codes whose errors mean that the command could not do its work.
	Fatal []Code
	// Trailers gives those of the change's commits. It is called only for an error, and is nil if there is no change.
	Trailers func() []Trailer
	// CountsExisting is true if the report counts the findings that the base has too, so that all must be found.
	CountsExisting bool
	// TrustsGuesses is true if a finding that rests on a guess may be an error.
	TrustsGuesses bool
}

// Judge returns the findings with their final severities, and without those that are Off.
func (p Policy) Judge(findings List) List {
	var judged List
	for _, f := range findings {
		if severity, isReplaced := p.Severities[f.Code]; isReplaced {
			f.Severity = severity
		}
		f.IsUncertain = f.IsUncertain || f.IsGuess && !p.TrustsGuesses
		switch {
		case f.Severity == Off:
			continue
		case p.Allows(f.Code, f.Object):
			f = f.allowed()
		case (f.IsExisting || f.IsUncertain) && f.Severity == Error:
			f.Severity = Warning
		case p.Strict && f.Severity == Warning && f.Code.kind().IsStrict && !f.IsUncertain && !f.IsExisting:
			f.Severity = Error
		}
		f.IsFatal = f.Severity == Error && slices.Contains(p.Fatal, f.Code)
		judged = append(judged, f)
	}
	if p.Trailers != nil {
		acknowledge(judged, p.Trailers)
	}
	return judged
}

func (f Finding) allowed() Finding {
	f.Severity = Note
	f.Allowed = true
	f.IsFatal = false
	return f
}

// IsOff reports whether no finding with this code is reported.
func (p Policy) IsOff(code Code) bool { return p.Severities[code] == Off }

// Allows reports whether an entry of Allow lets a finding about an object through.
func (p Policy) Allows(code Code, object manifest.ID) bool {
	// Whoever accepts every secret in the clear accepts the doubt too.
	if code == SecretUntraced && slices.Contains(p.Allow, string(PlaintextSecret)) {
		return true
	}
	return slices.ContainsFunc(p.Allow, func(entry string) bool {
		allowed, pattern, isForOne := strings.Cut(entry, ":")
		if Code(allowed) != code {
			return false
		}
		return !isForOne || manifest.Matches(pattern, object.Kind+"/"+object.Name) ||
			manifest.Matches(pattern, object.String())
	})
}

// CheckAllow refuses an entry of Allow that could never let a finding through.
func CheckAllow(entry string) error {
	code, object, isForOne := strings.Cut(entry, ":")
	if Code(code).Row() < 0 {
		var known []string
		for _, kind := range kinds {
			known = append(known, string(kind.Code))
		}
		nearest, _ := fault.Nearest(code, known)
		return fault.Errorf("allow: %q is not the code of a finding", code).WithFix("did you mean %q?", nearest)
	}
	if isForOne && !strings.Contains(object, "/") {
		return fault.Errorf("allow: %q does not name an object", object).WithFix("write it as %s:KIND/NAME", code)
	}
	return nil
}
