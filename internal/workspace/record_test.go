package workspace_test

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

var checkout = map[string]string{"app/a.yaml": "a", "app/unread.yaml": "b", "listed/c.yaml": "c"}

// readerOf returns a Reader like the one that builds a unit under --no-cache.
func readerOf(t *testing.T, files map[string]string) *workspace.Reader {
	w := &workspace.Workspace{SkipDigests: true}
	return w.Reader(workspace.Scope{Root: fixture.WriteFiles(t, files)}).ForkWithDigests()
}

func record(t *testing.T) ([]workspace.Input, string) {
	r := readerOf(t, checkout)
	if _, err := r.ReadFile(filepath.Join(r.Root(), "app/a.yaml")); err != nil {
		t.Fatal(err)
	}
	if _, err := r.List(filepath.Join(r.Root(), "listed")); err != nil {
		t.Fatal(err)
	}
	kind, _, err := r.Stat(filepath.Join(r.Root(), "app/kustomization.yaml"))
	if err != nil || kind != workspace.Missing {
		t.Fatal(kind, err)
	}
	return r.Record()
}

func TestRetraceGivesTheSameDigestOnlyForTheSameInputs(t *testing.T) {
	inputs, digest := record(t)
	for changed, wantSame := range map[string]bool{
		"app/unread.yaml": true, "app/new.yaml": true, "listed/c.yaml": true,
		"app/a.yaml": false, "listed/new.yaml": false, "app/kustomization.yaml": false,
	} {
		files := maps.Clone(checkout)
		files[changed] = "changed"
		if isSame := readerOf(t, files).Retrace(inputs) == digest; isSame != wantSame {
			t.Errorf("after a change to %s, the digests are the same: %v", changed, isSame)
		}
	}
}

func TestRetraceRecordsWhatItReads(t *testing.T) {
	inputs, digest := record(t)
	r := readerOf(t, checkout)
	r.Retrace(inputs)
	again, sameDigest := r.Record()
	if !slices.Equal(again, inputs) || sameDigest != digest || len(r.Contents()) != 1 {
		t.Errorf("got the inputs %v, want %v", again, inputs)
	}
}

func TestRetraceSeesOnlyTheFilesOfItsView(t *testing.T) {
	inputs, digest := record(t)
	filtered := readerOf(t, checkout)
	filtered = filtered.Filtered("a", workspace.NewSourceIgnore(filtered.Fork(), filtered.Root(), "a.yaml").Hides)
	if filtered.Retrace(inputs) == digest {
		t.Error("a file that the source ignores counts as present")
	}
}
