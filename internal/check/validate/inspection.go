package validate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
)

// Problem is something about an object that the API server would refuse, or that Flux would drop.
type Problem struct {
	Code finding.Code
	// Field is a path as the API server writes it, such as spec.ports[0].name.
	Field string
	// Text completes a sentence that starts with the field.
	Text, Fix string
	// Need is what the cluster must have beside this object, and is not known to have. It is zero for other problems.
	Need Need
	// NeedsBase is true if that may be made outside the repository, so that only a base can show that it is missing.
	// IsOftenOutside is true if that is so usual that even a new reference shows nothing.
	NeedsBase, IsOftenOutside bool
	// MayBeProvided is true if that may come from a HelmRelease whose objects are not known.
	MayBeProvided bool
	// IsUncertain is true if the problem depends on a guess about the cluster. IsGuess is as in finding.Finding.
	IsUncertain, IsGuess bool
}

// inspection is the work on one object.
type inspection struct {
	id                   manifest.ID
	fields               manifest.Map
	settings             Settings
	isNamespaced, byHelm bool
	problems             []Problem
	references           []reference

	// skipped holds the paths of the values that are unknown, or have a problem already.
	skipped []string
	// hasUnknownName is true if one of them may be what another field refers to.
	hasUnknownName bool
}

// freeText finds the fields that no other field refers to.
var freeText = regexp.MustCompile(`(^|\.)(args|command|value|image|data|stringData|annotations)($|[.\[])`)

func (in *inspection) skip(path *field.Path) {
	in.skipped = append(in.skipped, path.String())
	in.hasUnknownName = in.hasUnknownName || !freeText.MatchString(path.String())
}

// isSkipped reports whether a field is, holds or is in one that is skipped.
func (in *inspection) isSkipped(path string) bool {
	return slices.ContainsFunc(in.skipped, func(skipped string) bool { return isWithin(path, skipped) || isWithin(skipped, path) })
}

func isWithin(outer, inner string) bool {
	rest, ok := strings.CutPrefix(inner, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

func (in *inspection) add(problem Problem) {
	if !slices.Contains(in.problems, problem) {
		in.problems = append(in.problems, problem)
	}
}

// addErrors takes errors in the API server's form. Their values are left out, since one may be a secret or a whole object.
func (in *inspection) addErrors(errs field.ErrorList) {
	for _, err := range errs {
		path := strings.TrimPrefix(err.Field, "<nil>")
		detail := strings.Replace(err.Detail, err.Field+" in body ", "it ", 1)
		text := "is not valid: " + detail
		switch {
		case in.isSkipped(path), strings.HasPrefix(detail, "some validation rules were not checked"):
			continue
		case err.Type == field.ErrorTypeRequired && detail == "":
			text = "is required"
		case err.Type == field.ErrorTypeDuplicate:
			text = "is given twice"
		case detail == "":
			text = "is not valid: " + strings.ToLower(err.Type.String())
		}
		text, _, _ = strings.Cut(text, " (e.g. ")
		text, _, _ = strings.Cut(text, "\n")
		in.add(Problem{Code: finding.InvalidObject, Field: path, Text: text})
	}
}

// at is a place in an object, where a rule reports its problems.
type at struct {
	*inspection
	path *field.Path
}

// in returns the place of a field, given by its names from here. No name is this place itself.
func (a at) in(names string) at {
	for name := range strings.FieldsFuncSeq(names, func(c rune) bool { return c == '.' }) {
		a.path = a.path.Child(name)
	}
	return a
}

func (a at) item(i int) at     { return at{a.inspection, a.path.Index(i)} }
func (a at) key(key string) at { return at{a.inspection, a.path.Key(key)} }

// refuse reports a problem with a field if isBroken.
func (a at) refuse(isBroken bool, name, format string, args ...any) {
	if path := a.in(name).path; isBroken && !a.isSkipped(path.String()) {
		a.add(Problem{Code: finding.InvalidObject, Field: path.String(), Text: fmt.Sprintf(format, args...)})
	}
}

// conflict is refuse for a rule that also depends on other fields, which may be unknown.
func (a at) conflict(isBroken bool, name, format string, args ...any) {
	a.refuse(isBroken && !a.hasUnknownName, name, format, args...)
}

// require reports a field that is missing. One that is there in part is skipped only if it is unknown as a whole.
func (a at) require(isGiven bool, name string) { a.refuse(!isGiven, name, "is required") }

// form checks a text, unless it is empty, with one of apimachinery's functions.
func (a at) form(name, text string, check func(string) []string) {
	if text == "" {
		return
	}
	for _, complaint := range check(text) {
		a.addErrors(field.ErrorList{field.Invalid(a.in(name).path, nil, complaint)})
	}
}

// named is form for a text that is required.
func (a at) named(name, text string, check func(string) []string) {
	a.require(text != "", name)
	a.form(name, text, check)
}

// oneOf checks a text, unless it is empty, against the values that its field may have.
func oneOf[T ~string](a at, name string, text T, allowed ...T) {
	if text == "" || slices.Contains(allowed, text) {
		return
	}
	names := make([]string, len(allowed))
	for i, value := range allowed {
		names[i] = string(value)
	}
	a.refuse(true, name, "must be %s", strings.TrimPrefix(strings.Join(names[:len(names)-1], ", ")+" or "+names[len(names)-1], " or "))
}

// requiredOneOf is oneOf for a field without a default.
func requiredOneOf[T ~string](a at, name string, text T, allowed ...T) {
	a.require(text != "", name)
	oneOf(a, name, text, allowed...)
}

func between[N int32 | int64](a at, name string, n *N, lowest, highest N) {
	a.refuse(n != nil && (*n < lowest || *n > highest), name, "must be from %d to %d", lowest, highest)
}

func atLeast[N int32 | int64](a at, name string, n *N, lowest N) {
	a.refuse(n != nil && *n < lowest, name, "must be at least %d", lowest)
}

// distinct reports each item of a list whose key an earlier one has. An empty key does not count.
func distinct[T any](a at, list, name string, items []T, keyOf func(T) string) {
	seen := map[string]bool{}
	for i, item := range items {
		key := keyOf(item)
		a.in(list).item(i).refuse(key != "" && seen[key], name, "is given twice")
		seen[key] = true
	}
}

// exactlyOne checks a set of alternatives, given by whether each is set.
func (a at) exactlyOne(names string, areSet ...bool) {
	count := len(slices.DeleteFunc(areSet, func(isSet bool) bool { return !isSet }))
	a.refuse(count == 0, "", "needs one of %s", names)
	a.refuse(count > 1, "", "may have only one of %s", names)
}
