//go:build conformance

package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gitops-build/internal/testkit"
	"gitops-build/internal/testkit/fixture"
)

// lastRelease is the commit whose results every later one must still give.
const lastRelease = "b8d2086"

// scenario is a repository, and what a user does in it.
type scenario struct {
	name string
	// dirs holds the directories to copy, by their paths in the repository. The copy is committed.
	dirs map[string]string
	// steps holds shell commands. Those that do not run gitops-build must succeed.
	steps []string
}

// releasedProgram builds the last release from this repository's history, and returns the directory that holds it.
func releasedProgram(t *testing.T) string {
	t.Helper()
	// A fixed directory lets Go's build cache serve the next test.
	dir := filepath.Join(testkit.Top(), "bin", "_"+lastRelease)
	const script = `mkdir -p "$2" && git archive "$1" | tar -x -C "$2" && go build -C "$2" -o bin/ ./cmd/gitops-build`
	must(t, testkit.Top(), "sh", "-c", script, "sh", lastRelease, dir)
	return filepath.Join(dir, "bin")
}

func TestResultsAreThoseOfTheLastRelease(t *testing.T) {
	compareWithRelease(t, exampleScenarios())
}

func TestCorpusResultsAreThoseOfTheLastRelease(t *testing.T) {
	compareWithRelease(t, append(corpusScenarios(t), pullRequestScenarios(t)...))
}

// compareWithRelease compares the exit code and both streams of each command.
// Those hold the objects, the reports in each format, and the digests of the artifacts.
func compareWithRelease(t *testing.T, scenarios []scenario) {
	t.Helper()
	released := releasedProgram(t)
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { s.compare(t, released) })
	}
}

func (s scenario) compare(t *testing.T, released string) {
	t.Parallel()
	// Reports name absolute paths, so both programs work in one directory, in turn.
	work := filepath.Join(t.TempDir(), "work")
	want := s.play(t, work, released)
	got := s.play(t, work, filepath.Dir(program))
	for i, step := range s.steps {
		reason, isCorrected := correctionOf(s.name, step)
		switch {
		case isCorrected && got[i] == want[i]:
			t.Errorf("%s is listed as corrected (%s), and has not changed", step, reason)
		case !isCorrected && got[i] != want[i]:
			t.Errorf("%s differs from %s in %s", step, lastRelease, firstDifference(got[i], want[i]))
		}
	}
}

// randomHookName matches the random end that some charts give the name of a test hook. A note names that hook.
var randomHookName = regexp.MustCompile(`-test-[a-z0-9]{5}\b`)

// additions matches what reports have gained since the last release: two keys of a finding, and the line of a trailer.
var additions = regexp.MustCompile(`,\n +"existing": true|,\n +"trailers": \[[^\]]*\]|` +
	`\n +if it is intended, add this to a commit message:(\n +Gitops-Allow: .*)+`)

// rewordings takes the flags that are new since the last release out of the fixes that name them.
var rewordings = strings.NewReplacer(
	", or name a catalog with --schema-location", "",
	"pass --fetch-sources, or name a copy with --local-sources",
	"if you have a copy of the source, pass --local-sources",
)

// withoutAdditions returns the part of a command's output that both programs must agree on.
func withoutAdditions(output string) string {
	output = randomHookName.ReplaceAllString(rewordings.Replace(output), "-test-RANDOM")
	return additions.ReplaceAllString(output, "")
}

// play runs the steps in a fresh copy of the repository, with the gitops-build that is in bin.
func (s scenario) play(t *testing.T, work, bin string) []testkit.Outcome {
	t.Helper()
	repository := filepath.Join(work, "repository")
	if err := os.RemoveAll(work); err != nil {
		t.Fatal(err)
	}
	for to, from := range s.dirs {
		if err := os.CopyFS(filepath.Join(repository, to), os.DirFS(from)); err != nil {
			t.Fatal(err)
		}
	}
	path := "PATH=" + bin + string(filepath.ListSeparator) + os.Getenv("PATH")
	env := append(fixture.Environment(filepath.Join(work, "home")), path, "LAYOUT=oci-layout://"+work+"/layout")
	shell := func(command string) testkit.Outcome {
		outcome, err := testkit.Start(t.Context(), testkit.Host(repository, env), "sh", "-c", command)
		if err != nil || outcome.Code != 0 && !strings.Contains(command, testkit.Program+" ") {
			t.Fatalf("%s: %v\n%s", command, err, outcome.Stderr)
		}
		return outcome
	}
	shell("git init --quiet --initial-branch=main && git add --all && git commit --quiet --message=base")
	var outcomes []testkit.Outcome
	for _, step := range s.steps {
		outcome := shell(step)
		// Two programs that both fail to start, or both refuse a flag, would agree.
		if outcome.Code > 2 || strings.Contains(outcome.Stderr, "--help") {
			t.Fatalf("%s did not run:\n%s", step, outcome.Stderr)
		}
		outcome.Stdout = withoutAdditions(outcome.Stdout)
		outcome.Stderr = withoutAdditions(outcome.Stderr)
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}

func firstDifference(got, want testkit.Outcome) string {
	switch {
	case got.Code != want.Code:
		return fmt.Sprintf("its exit code, which is %d and was %d:\n%s", got.Code, want.Code, got.Stderr)
	case got.Stdout != want.Stdout:
		return "stdout, " + firstDifferentLine(got.Stdout, want.Stdout)
	}
	return "stderr, " + firstDifferentLine(got.Stderr, want.Stderr)
}

func firstDifferentLine(got, want string) string {
	gotLines := append(strings.Split(got, "\n"), "(the end)")
	wantLines := append(strings.Split(want, "\n"), "(the end)")
	i := 0
	for gotLines[i] == wantLines[i] {
		i++
	}
	return fmt.Sprintf("whose line %d is:\n%s\nand was:\n%s", i+1, gotLines[i], wantLines[i])
}
