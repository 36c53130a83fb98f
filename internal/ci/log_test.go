package ci_test

import (
	"errors"
	"strings"
	"testing"

	"gitops-build/internal/ci"
	"gitops-build/internal/host"
	"gitops-build/internal/report"
)

func FuzzDefuse(f *testing.F) {
	for _, text := range []string{"::error::x", "a\n \t:::add-mask::x", "a\r::x::", "###[[x", "\u00a0::x::", "\n\n::\n::"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for line := range strings.FieldsFuncSeq(ci.Defuse(text), func(c rune) bool { return c == '\n' || c == '\r' }) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") {
				t.Fatalf("%q is still a command", line)
			}
		}
	})
}

func TestAnnotationsAreEscapedAndCounted(t *testing.T) {
	var run report.Run
	for range 12 {
		run.Targets = append(run.Targets, report.Target{Label: "a", Err: errors.New("100%\n::x::y")})
	}
	want := strings.Repeat("::error title=gitops-build::a: 100%25%0A::x::y\n", 10)
	if got := ci.Annotations(host.Process(), run, nil); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
