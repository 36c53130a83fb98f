package kustomize

import (
	"fmt"
	"regexp"
	"strings"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/render/kustomization"
)

// reportDamage reports a place where kustomize's result is wrong. That is a
// warning if the output has kustomize's result, and a note if it has the right one.
func (e *evaluator) reportDamage(damage finding.Finding) {
	damage.Severity = finding.Warning
	if !e.AsKustomize {
		damage.Severity = finding.Note
		damage.Message += "; it is corrected here, so the output differs from kustomize's"
		damage.Fix = ""
	}
	e.report(damage)
}

// reportMisapplied is reportDamage for a step that kustomize gets wrong on an object.
func (e *evaluator) reportMisapplied(at kustomization.Position, o *object, fix, format string, args ...any) {
	e.reportDamage(at.Findingf(finding.PatchMisapplied, format, args...).About(o.ID()).Because(at.String()+format).
		WithFix("%s", fix))
}

func (e *evaluator) reportMisread(tree manifest.Tree, path manifest.Path, what, fix string) {
	at := kustomization.Position{File: tree.Origin, Line: tree.Line}
	e.reportDamage(at.Findingf(finding.ValueMisread, "%s of %s is %s", path, tree.ID(), what).About(tree.ID()).
		Because(tree.Origin+what).WithFix("%s", fix))
}

// warn reports a step that does to an object what its author is unlikely to want.
func (e *evaluator) warn(code finding.Code, at kustomization.Position, o *object, fix, format string, args ...any) {
	e.report(at.Findingf(code, format, args...).About(o.ID()).Because(at.String()).WithFix("%s", fix))
}

// errAbout returns the error for a step that has failed on an object.
func errAbout(at kustomization.Position, o *object, err error) error {
	fix := fault.Fix(err)
	if fix == "" {
		fix = "correct that step, or the object"
	}
	return at.Errorf("%s (%s): %s", o, o.at(), tidy(err)).WithFix("%s", fix)
}

// noise is what kustomize's filters add to a cause: dumps of objects and values,
// which may be secret, and their own names for objects.
var noise = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(?s)(?:: |\n)(?:node contents:|\{"|apiVersion: ).*`), ""},
	{regexp.MustCompile(`(?s)( is out of bounds for) value .*`), "$1 the value"},
	{regexp.MustCompile(`(?s)( has invalid utf8 bytes) : .*`), "$1"},
	{regexp.MustCompile(`(?s)( (?:in|for the following) (?:object|resource))[: ].*`), ""},
	{regexp.MustCompile(`considering field '(.*?)' of object \S+`), "$1"},
	{regexp.MustCompile(`visit traversal on path: \[.*?\]: `), ""},
	{regexp.MustCompile("`[^`]*` as"), "a value as"},
	{regexp.MustCompile(`\.\[noGrp\]|\.\[noNs\]|\[noVer\]\.?`), ""},
}

func tidy(err error) string {
	message := fmt.Sprint(err)
	for _, rule := range noise {
		message = rule.pattern.ReplaceAllString(message, rule.with)
	}
	return strings.TrimSpace(message)
}
