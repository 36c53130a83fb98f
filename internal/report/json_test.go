package report_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"gitops-build/internal/fault"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/report"
	"gitops-build/internal/verify"
)

func wantJSON(t *testing.T, run report.Run, want string) {
	t.Helper()
	var got, compact bytes.Buffer
	if err := json.Compact(&got, []byte(report.JSON(run))); err != nil {
		t.Fatal(err)
	}
	if err := json.Compact(&compact, []byte(want)); err != nil {
		t.Fatal(err)
	}
	if got.String() != compact.String() {
		t.Errorf("got  %s\nwant %s", &got, &compact)
	}
}

func TestJSONHasEmptyListsAndNotNull(t *testing.T) {
	wantJSON(t, runOf(report.Verify, report.Target{}),
		`{"targets": [{"name": "shop", "path": "", "objects": 2, "changes": [], "findings": []}]}`)
	wantJSON(t, report.Run{Err: fault.Errorf("it is broken").At("a.yaml", 3).WithFix("repair it")},
		`{"targets": [], "error": {"message": "it is broken", "fix": "repair it", "file": "a.yaml", "line": 3}}`)
}

func TestJSONTellsAStageFromAKustomization(t *testing.T) {
	run := runOf(report.Diff, report.Target{},
		verify.Change{Type: verify.Changed, ID: manifest.ID{Kind: "A"}, Kustomization: "main", MovedFrom: "pre"},
		verify.Change{Type: verify.Removed, ID: manifest.ID{Kind: "B"}, Kustomization: "flux/apps", IsOrphaned: true})
	wantJSON(t, run, `{"targets": [{"name": "shop", "path": "", "objects": 2, "changes": [
		{"type": "changed", "kind": "A", "namespace": "", "name": "",
		 "stage": "main", "previousStage": "pre", "fields": []},
		{"type": "removed", "kind": "B", "namespace": "", "name": "",
		 "kustomization": "flux/apps", "orphaned": true, "fields": []}
	], "findings": []}]}`)
}

func TestJSONHasEveryFindingWithItsObject(t *testing.T) {
	allowed := finding.New(finding.PatchUnmatched, "text").As(finding.Note).About(deployment("web")).At("a.yaml", 3)
	allowed.Allowed = true
	wantJSON(t, runOf(report.Verify, report.Target{Findings: finding.List{allowed}}),
		`{"targets": [{"name": "shop", "path": "", "objects": 2, "changes": [], "findings": [{
			"code": "patch-unmatched", "severity": "note", "message": "text", "file": "a.yaml", "line": 3,
			"object": {"group": "apps", "kind": "Deployment", "namespace": "shop", "name": "web"}, "allowed": true
		}]}]}`)
}

func TestNoFormatShowsAHiddenValue(t *testing.T) {
	change := changeOf("web", "password", "Tr0ub4dor", "Tr0ub4dor-2")
	change.Fields[0].Hidden = true
	run := runOf(report.Verify, report.Target{Against: "deploy"}, change)
	for _, output := range []string{report.JSON(run), report.Text(run, report.Style{}), run.Drift()[0].Plain()} {
		if strings.Contains(output, "Tr0ub4dor") || !strings.Contains(output, "password") {
			t.Errorf("got %s", output)
		}
	}
}

func TestAListIsOneLineOfJSON(t *testing.T) {
	const want = `{"targets":[{"name":"shop","path":"apps/shop"}]}` + "\n"
	if got := report.JSON(runOf(report.List, report.Target{Path: "apps/shop"})); got != want {
		t.Errorf("got %q", got)
	}
}
