package ci

import (
	"slices"
	"testing"

	"gitops-build/internal/git"
	"gitops-build/internal/host"
	"gitops-build/internal/report"
)

func TestAnAnnotationGoesOnTheLikeliestEdit(t *testing.T) {
	// Each is a better place than those after it.
	edits := []git.Edit{
		{Path: "/r/shop/web.yaml", Line: 12},
		{Path: "/r/shop/web.yaml", Line: 30},
		{Path: "/r/shop/web.yaml", Line: 9},
		{Path: "/r/crds/queue.yaml", Line: 8, Text: "  name: settings"},
		{Path: "/r/crds/queue.yaml", Line: 2},
		{Path: "/r/base/config.yaml", Line: 4, Text: "  name: settings"},
		{Path: "/r/shop/kustomization.yaml", Line: 2},
		{Path: "/r/blog/all.yaml", Line: 1},
		{Path: "/r/shop/README.md", Line: 1, Text: "settings"},
	}
	m := report.Message{Code: "reference-missing", Root: "/r", File: "shop/web.yaml", Line: 10}
	m.RelatedFile = "crds/queue.yaml"
	m.Subjects = []string{"settings", ""}
	for i, want := range edits {
		reversed := slices.Clone(edits[i:])
		slices.Reverse(reversed)
		if got := onEdit(host.Process(), m, reversed); got.File != want.Path || got.Line != want.Line {
			t.Errorf("got %s:%d, want %+v", got.File, got.Line, want)
		}
	}
}
