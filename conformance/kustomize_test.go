//go:build conformance

package conformance

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
)

// documentedRefusals are the errors for input that kustomize takes. Each is a row of docs/differences.md.
var documentedRefusals = []string{"[empty-output]", "is given twice"}

func compareWithKustomize(t *testing.T, root, target string) {
	t.Helper()
	want, peerLog, peerCode := run(t, root, "kustomize", "build", "--load-restrictor", "LoadRestrictionsNone", target)
	got, log, code := run(t, root, program, "build", "--raw", "--offline", "--root", ".", "./"+target)
	switch {
	case code != 0 && peerCode != 0:
	case code != 0:
		if !slices.ContainsFunc(documentedRefusals, func(refusal string) bool { return strings.Contains(log, refusal) }) {
			t.Errorf("kustomize builds it, and we fail:\n%s", log)
		}
	case peerCode != 0:
		// A directory without a kustomization is a target of plain manifests.
		if !strings.Contains(peerLog, "unable to find one of 'kustomization.yaml'") || strings.Contains(peerLog, "accumulating") {
			t.Errorf("we build it, and kustomize fails:\n%s", peerLog)
		}
	case got != want:
		t.Errorf("%s", diff.Diff("kustomize", []byte(want), "ours", []byte(got)))
	}
}

func TestCorpusOfKustomizeTests(t *testing.T) {
	needCorpus(t)
	list, err := os.ReadFile(filepath.Join(corpus, "kustomize-tests", "targets.txt"))
	if err != nil || len(list) == 0 {
		t.Fatalf("the corpus lists no trees: %v", err)
	}
	for line := range strings.Lines(string(list)) {
		name, target, _ := strings.Cut(strings.TrimSpace(line), " ")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			compareWithKustomize(t, filepath.Join(corpus, "kustomize-tests", name), target)
		})
	}
}

func TestCorpusKubeflow(t *testing.T) {
	needCorpus(t)
	t.Parallel()
	root := filepath.Join(corpus, "kubeflow")
	if must(t, root, program, "build", "--raw", "--root", ".", "example") != must(t, root, "kustomize", "build", "example") {
		t.Error("the output differs from kustomize's")
	}
}
