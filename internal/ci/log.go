package ci

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"gitops-build/internal/disk"
	"gitops-build/internal/finding"
	"gitops-build/internal/git"
	"gitops-build/internal/host"
	"gitops-build/internal/report"
)

// A runner takes "::" at the start of a line, after any space, and "##[" anywhere, for a command.
var command = regexp.MustCompile(`(?m)(^|\r)([\s\p{Z}\x{85}]*:)(:)|(##)(\[)`)

// Defuse returns text in which nothing can act as a workflow command.
func Defuse(text string) string { return command.ReplaceAllString(text, "$1$2$4 $3$5") }

// Pause is for data whose bytes must not change. It tells the
// runner, through log, to take no commands from now until resume is called.
func Pause(log io.Writer) (resume func()) {
	token := rand.Text()
	fmt.Fprintf(log, "::stop-commands::%s\n", token)
	return func() { fmt.Fprintf(log, "::%s::\n", token) }
}

// maxAnnotations is how many of one level GitHub shows for a step.
const maxAnnotations = 10

var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotations returns the commands that put a run's errors, warnings and drift on their files.
// If there are edits, each goes on one of those, since GitHub shows no other line in a pull request.
func Annotations(h host.Host, run report.Run, edits []git.Edit) string {
	var b strings.Builder
	count := map[finding.Severity]int{}
	for _, m := range append(run.Messages(), run.Drift()...) {
		if count[m.Severity]++; m.Severity == finding.Note || count[m.Severity] > maxAnnotations {
			continue
		}
		m = onEdit(h, m, edits)
		properties := "title=" + escapeProperty.Replace(strings.TrimSpace("gitops-build "+string(m.Code)))
		if file := inWorkspace(h, m); file != "" {
			properties += ",file=" + escapeProperty.Replace(file)
			if m.Line > 0 {
				properties += fmt.Sprintf(",line=%d", m.Line)
			}
		}
		fmt.Fprintf(&b, "::%s %s::%s\n", m.Severity, properties, escapeData.Replace(m.Plain()))
	}
	return b.String()
}

// inWorkspace returns a message's file as GitHub knows it, or "" if it is not in the repository.
func inWorkspace(h host.Host, m report.Message) string {
	path := pathOf(h, m)
	top := cmp.Or(git.Top(path), disk.Real(cmp.Or(h.Getenv("GITHUB_WORKSPACE"), h.Dir)))
	if info, err := os.Stat(path); m.File == "" || err != nil || info.IsDir() || !disk.Within(top, path) {
		return ""
	}
	return disk.Rel(top, path)
}

func pathOf(h host.Host, m report.Message) string {
	if filepath.IsAbs(m.File) {
		return disk.Real(m.File)
	}
	return disk.Real(h.Path(filepath.Join(m.Root, m.File)))
}
