package kustomize

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"gitops-build/internal/fault"
	"gitops-build/internal/httpclient"
)

// noise is what kustomize wraps around a cause: the way that it came, and dumps
// of configuration and objects, which may hold secrets.
var noise = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(?s)^.*(?:` + errFolder.Error() + `\\*'|recursed (?:accumulation of|merging from) path '[^']*'): `), ""},
	{regexp.MustCompile(`^(?:accumulating (?:resources|components): |accumulateDirectory: \\*"|recursed merging from path '[^']*': )+`), ""},
	{regexp.MustCompile(`(?s)^accumulation err='(.*)': must build at directory.*$`), "$1"},
	{regexp.MustCompile(`(?s)^accumulation err='.*?': (failed to run|hit \S+ timeout|must build at|no 'git')`), "$1"},
	{regexp.MustCompile("(?s)trouble configuring builtin (\\w+) with config: `.*`: "), ""},
	{regexp.MustCompile(`(?s)builtin \w+ fails configuration: `), ""},
	{regexp.MustCompile(`(?s)\[patch: ".*"\]`), "an inline patch"},
	{regexp.MustCompile(`(?s)literal sources \[.*\]: invalid literal source .*`), "a literal is not of the form key=value"},
	{regexp.MustCompile(`(?s)(?:merging from generator .*?: )?id resid.ResId.*?Kind:"(\w*)".*?Name:"([^"]*)".*?\} (does not exist|exists)`), "the generated $1/$2 $3"},
	{regexp.MustCompile(`(?s) in object \{.*`), ""},
	{regexp.MustCompile(`(?s)(?:: |\n)(?:node contents:|\{"|\*\*\*\* Too many possible|apiVersion: ).*`), ""},
	{regexp.MustCompile(`failed to run '\S*git `), "failed to run 'git "},
	{regexp.MustCompile(`\\*"$|\.\[noGrp\]|\.\[noNs\]|\[noVer\]\.?`), ""},
}

// fixes gives the advice for causes that users often meet.
var fixes = []struct{ cause, fix string }{
	{"already registered id", "two objects have one kind, namespace and name; remove or rename one"},
	{"no matches for Id", "correct the kind, name or namespace in the patch, or remove it"},
	{"no resource matches", "correct the kind, name or namespace in the patch, or remove it"},
	{"failed to run 'git", "check the address, the ref and your Git credentials"},
	{"unable to parse SM or JSON", "give an object with its kind and name, or a list of operations; a patch that starts with [ must be strict JSON"},
	{"doc is missing", "correct the path in the JSON patch"},
	{"behavior must be", "rename it, or give the generator behavior: merge or replace"},
	{"cannot merge or replace", "remove behavior, or generate the object in a base first"},
}

func tidy(message string) string {
	for _, rule := range noise {
		message = rule.pattern.ReplaceAllString(message, rule.with)
	}
	return strings.TrimSpace(message)
}

// explain returns our own account of a failure if there is one, else
// kustomize's, cut down to the user's file and the cause.
func (r *run) explain(err error) error {
	if r.err != nil {
		return r.err
	}
	if strings.Contains(err.Error(), "multiple matches") && r.sources.hasEqualCRDs && !r.mergeCRDs {
		r.mergeCRDs = true
		return errReplan
	}
	if strings.Contains(err.Error(), "already defined") {
		for _, doc := range r.lastResource {
			if err := doc.CheckDuplicateKeys(); err != nil {
				return err
			}
		}
	}
	message := r.virtual.asMessage(tidy(err.Error()))
	for _, c := range r.clones {
		message = strings.ReplaceAll(message, c.dir, c.reader.Name(c.dir))
	}
	message = httpclient.Redact(strings.ReplaceAll(message, r.env.Files.Root()+string(filepath.Separator), ""))
	if strings.Contains(message, "validator shouldn't modify") {
		message = r.lastPlugin + " is a validator, but changed the objects"
	}
	at := r.top
	if len(r.stack) > 0 {
		at = r.stack[len(r.stack)-1].file
	}
	if at == nil {
		return errors.New(message)
	}
	for _, patch := range r.lastPatches {
		id := patch.ID()
		if strings.Contains(message, "no matches for Id "+id.Kind+".") && strings.Contains(message+".", "/"+id.Name+".") {
			return fault.Errorf("%s: the patch for %s in %s matches no object", at.name, id, patch.Origin).
				At(patch.Origin, patch.Line).WithFix("correct the kind, name or namespace in the patch, or remove it")
		}
	}
	for _, known := range fixes {
		if strings.Contains(message, known.cause) {
			return at.errorf(0, "%s", message).WithFix("%s", known.fix)
		}
	}
	return at.errorf(0, "%s", message).WithFix("correct that in %s, or in the file that it names", at.name)
}
