package check_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/check"
	"gitops-build/internal/finding"
)

// TestChecks runs each check over its files in testdata. README.md there describes their format.
func TestChecks(t *testing.T) {
	for _, c := range check.All() {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			untested := slices.Clone(c.Codes)
			for _, path := range filesOf(t, c.Name) {
				t.Run(filepath.Base(path), func(t *testing.T) {
					s := readScenario(t, path)
					untested = slices.DeleteFunc(untested, s.wantsCode)
					compare(t, c, s.wants, s.run(t))
				})
			}
			if len(untested) > 0 {
				t.Errorf("no file testdata/%s*.txtar wants %v", c.Name, untested)
			}
		})
	}
}

func TestEachFileBelongsToACheck(t *testing.T) {
	for _, path := range filesOf(t, "*") {
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		if !slices.ContainsFunc(check.All(), func(c check.Check) bool { return c.Name == name }) {
			t.Errorf("%s is never run, since no check is called %s", path, name)
		}
	}
}

// filesOf returns NAME.txtar, and each NAME.VARIANT.txtar.
func filesOf(t *testing.T, name string) []string {
	paths, err := filepath.Glob(filepath.Join("testdata", name+".*txtar"))
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// compare fails for each finding that is not wanted, and for each one that is missing.
// The findings of other checks do not count, so that a new check leaves their files as they are.
func compare(t *testing.T, c check.Check, wants []want, findings finding.List) {
	findings = slices.DeleteFunc(findings, func(f finding.Finding) bool { return !slices.Contains(c.Codes, f.Code) })
	for _, w := range wants {
		i := slices.IndexFunc(findings, w.matches)
		if i < 0 {
			t.Errorf("no finding with one of the codes %v matches: %s", c.Codes, w.source)
			continue
		}
		findings = slices.Delete(findings, i, i+1)
	}
	for _, f := range findings {
		t.Errorf("unwanted: %s:%d: %s %s: %s", f.File, f.Line, f.Code, f.Severity, f.Message)
	}
}
