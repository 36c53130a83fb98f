package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/finding"
	"gitops-build/internal/testkit"
)

// tablesMarker ends the part of docs/findings.md that is written by hand.
const tablesMarker = "<!-- The rest is written by `make generate`, from internal/finding/table.go. -->\n"

// findingsPage returns docs/findings.md with a table of codes for each topic.
func findingsPage(t *testing.T) string {
	t.Helper()
	current, err := os.ReadFile(filepath.Join(testkit.Top(), "docs", "findings.md"))
	introduction, _, hasMarker := strings.Cut(string(current), tablesMarker)
	if err != nil || !hasMarker {
		t.Fatalf("docs/findings.md must hold the line %s%v", tablesMarker, err)
	}
	kinds := finding.Kinds()
	slices.SortFunc(kinds, func(a, b finding.Kind) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Code, b.Code))
	})
	var page strings.Builder
	page.WriteString(introduction + tablesMarker)
	for i, kind := range kinds {
		if i == 0 || kind.Topic != kinds[i-1].Topic {
			fmt.Fprintf(&page, "\n## %s\n\n| Code | Severity | When | What to do |\n| --- | --- | --- | --- |\n",
				kind.Topic)
		}
		severity := string(kind.Severity)
		if kind.IsStrict {
			severity = "strict"
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", kind.Code, cmp.Or(kind.Varies, severity), kind.When, kind.Fix)
	}
	return page.String()
}
