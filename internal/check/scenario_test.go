package check_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/spf13/pflag"

	"gitops-build/internal/baseline"
	"gitops-build/internal/config"
	"gitops-build/internal/finding"
	"gitops-build/internal/pipeline"
	"gitops-build/internal/report"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/testkit/signingkey"
	"gitops-build/internal/testkit/sopsfile"
)

// recipient is the age recipient whose key all scenarios have.
var recipient string

func TestMain(m *testing.M) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		panic(err)
	}
	recipient = identity.Recipient().String()
	if err := os.Setenv("SOPS_AGE_KEY", identity.String()); err != nil {
		panic(err)
	}
	m.Run()
}

// scenario is a repository before and after a change, a command to run on it, and the findings that must come of it.
type scenario struct {
	// before is nil if there is no earlier commit.
	before, after map[string]string
	command       string
	args          []string
	wants         []want
}

func readScenario(t *testing.T, path string) scenario {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s := scenario{after: map[string]string{}, command: "verify"}
	s.addWants(t, "", string(archive.Comment))
	if slices.ContainsFunc(archive.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, "before/") }) {
		s.before = map[string]string{}
		s.command = "diff"
	}
	for line := range strings.Lines(string(archive.Comment)) {
		if words, ok := strings.CutPrefix(withRecipient(line), "# run "); ok {
			s.command = strings.Fields(words)[0]
			s.args = strings.Fields(words)[1:]
		}
	}
	for _, file := range archive.Files {
		s.add(t, file)
	}
	return s
}

// add puts a file on the side that its name starts with, or else on both.
func (s *scenario) add(t *testing.T, file txtar.File) {
	name, isOnlyBefore := strings.CutPrefix(file.Name, "before/")
	name, isOnlyAfter := strings.CutPrefix(name, "after/")
	text := withRecipient(string(file.Data))
	if strings.Contains(name, ".enc.") {
		text = encrypted(t, name, text)
	}
	if s.before != nil && !isOnlyAfter {
		s.before[name] = text
	}
	if !isOnlyBefore {
		s.after[name] = text
		s.addWants(t, name, text)
	} else if likeWant.MatchString(text) {
		t.Fatalf("%s has a want, and no finding points at the base", file.Name)
	}
}

func (s *scenario) addWants(t *testing.T, file, text string) {
	wants, err := wantsIn(file, text)
	if err != nil {
		t.Fatal(err)
	}
	s.wants = append(s.wants, wants...)
}

func withRecipient(text string) string { return strings.ReplaceAll(text, "$RECIPIENT", recipient) }

// encrypted encrypts the data of a Secret, or all of any other file.
func encrypted(t *testing.T, name, text string) string {
	file := sopsfile.File{Name: name, Text: text}
	if strings.Contains(text, "kind: Secret") {
		file.EncryptedRegex = "^(data|stringData)$"
	}
	data, err := file.Encrypt(recipient)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (s scenario) wantsCode(code finding.Code) bool {
	return slices.ContainsFunc(s.wants, func(w want) bool { return w.code == code })
}

// run commits the earlier side, changes the work tree, and returns the command's findings.
func (s scenario) run(t *testing.T) finding.List {
	// The repository has a directory of its own around it, for an OCI layout and a signing key to lie in.
	dir := filepath.Join(fixture.WriteFiles(t, nil), "repository")
	if err := signingkey.Write(filepath.Join(dir, "..", "cosign"), ""); err != nil {
		t.Fatal(err)
	}
	ctx := fixture.Context(t, dir)
	if s.before != nil {
		fixture.WriteIn(t, dir, s.before)
		fixture.Commit(t, dir)
	}
	if s.before != nil && s.command == "push" {
		if earlier := s.execute(ctx, t, dir); earlier.Blocked() {
			t.Fatalf("the earlier side was not pushed: %+v", earlier.Targets[0].Findings)
		}
	}
	for name := range s.before {
		top, _, _ := strings.Cut(name, "/")
		fixture.Remove(t, dir, top)
	}
	fixture.WriteIn(t, dir, s.after)
	var findings finding.List
	for _, target := range s.execute(ctx, t, dir).Targets {
		findings = append(findings, target.Findings...)
	}
	return findings
}

// execute runs the command, which must not stop at an error.
func (s scenario) execute(ctx context.Context, t *testing.T, dir string) report.Run {
	set := pflag.NewFlagSet(s.command, pflag.ContinueOnError)
	flags := config.Bind(set, "Render", "Chart", "Compare", "Seal", "Publish", "Flux")
	if err := set.Parse(s.args); err != nil {
		t.Fatal(err)
	}
	request := config.Request{Dir: dir, Args: set.Args(), Flags: flags, Lenient: s.command == "diff"}
	options := pipeline.Options{NoCache: true, Offline: true, IsCheck: s.command == "check"}
	session, err := pipeline.Open(ctx, request, options)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	var run report.Run
	switch s.command {
	case "build":
		run = session.Build(ctx, pipeline.Destination{Stream: io.Discard})
	case "verify":
		run = session.Verify(ctx)
	case "check":
		run = session.Check(ctx, baseline.Base{Ref: "HEAD"})
	case "diff":
		run = session.Diff(ctx, baseline.Base{Ref: "HEAD"})
	case "push":
		run = session.Push(ctx, pipeline.PushOptions{})
	default:
		t.Fatalf("a scenario cannot run %s", s.command)
	}
	if run.Err != nil || slices.ContainsFunc(run.Targets, func(t report.Target) bool { return t.Err != nil }) {
		t.Fatalf("%s has failed: %v %+v", s.command, run.Err, run.Targets)
	}
	return run
}
