//go:build conformance

package conformance

import (
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kustomize/api/konfig"

	"gitops-build/internal/manifest"
	"gitops-build/internal/memo"
	"gitops-build/internal/testkit"
)

// corrected is an object as kustomize builds it, and as we do.
type corrected struct {
	dir          string
	theirs, ours manifest.Draft
}

func TestCorpusCorrectionsAreAcceptedByTheAPIServer(t *testing.T) {
	needCorpus(t)
	var dirs []string
	for _, root := range []string{corpus, filepath.Join(testkit.Top(), "testdata", "cases"), "testdata/blanks"} {
		dirs = append(dirs, kustomizationsIn(t, root)...)
	}
	var mu sync.Mutex
	var all []corrected
	var foundations []manifest.Draft
	memo.Each(len(dirs), func(i int) {
		differing, objects := correctionsIn(t, dirs[i])
		mu.Lock()
		defer mu.Unlock()
		all = append(all, differing...)
		foundations = append(foundations, objects...)
	})

	server := connect(t, startAPIServer(t, "kube-apiserver"))
	server.install(t, slices.Concat(server.foundationsOf(t, all, foundations), fluxCRDs(t)))
	resources := server.resources(t)
	accepted := 0
	for _, c := range all {
		// The API server counts a refusal of kustomize's object against neither.
		if server.apply(t.Context(), resources, c.theirs.Fields, metav1.DryRunAll) != nil {
			continue
		}
		accepted++
		if err := server.apply(t.Context(), resources, c.ours.Fields, metav1.DryRunAll); err != nil {
			t.Errorf("%s: %s is accepted from kustomize, and refused from us: %.400v", c.dir, c.ours.ID(), err)
		}
	}
	t.Logf("%d kustomizations have %d objects that differ, of which the API server takes %d from kustomize",
		len(dirs), len(all), accepted)
	if accepted < 100 {
		t.Error("too few objects were tried")
	}
}

func kustomizationsIn(t *testing.T, root string) []string {
	t.Helper()
	var dirs []string
	root, _ = filepath.Abs(root)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && slices.Contains(konfig.RecognizedKustomizationFileNames(), entry.Name()) {
			dirs = append(dirs, filepath.Dir(path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return dirs
}

// correctionsIn returns the objects of a kustomization that we change, and all of ours. It runs no plugin, and returns
// nothing for a directory that needs one or the network. Other tests show that --raw gives kustomize's bytes.
func correctionsIn(t *testing.T, dir string) (differing []corrected, all []manifest.Draft) {
	build := func(flags ...string) []manifest.Draft {
		args := []string{"build", ".", "--offline", "--no-exec", "--no-cache", "--kube-version=1.34.0", "--root=/"}
		stdout, _, _ := run(t, dir, program, append(args, flags...)...)
		drafts, _ := manifest.Parse(dir, []byte(stdout)) // A build that fails prints nothing.
		return drafts
	}
	theirs := map[manifest.ID][]manifest.Draft{}
	withoutNamespace := func(id manifest.ID) manifest.ID {
		id.Namespace = ""
		return id
	}
	for _, draft := range build("--raw") {
		theirs[withoutNamespace(draft.ID())] = append(theirs[withoutNamespace(draft.ID())], draft)
	}
	all = build()
	for _, ours := range all {
		// A correction may add or remove the namespace.
		namesakes := theirs[withoutNamespace(ours.ID())]
		if len(namesakes) == 0 {
			continue
		}
		i := max(0, slices.IndexFunc(namesakes, func(other manifest.Draft) bool { return other.ID() == ours.ID() }))
		if !slices.Equal(manifest.Print(namesakes[i].Fields), manifest.Print(ours.Fields)) {
			differing = append(differing, corrected{dir: dir, theirs: namesakes[i], ours: ours})
		}
	}
	return differing, all
}

// foundationsOf returns the Namespaces that some objects need, and those of their CRDs that the server takes.
func (s apiServer) foundationsOf(t *testing.T, all []corrected, candidates []manifest.Draft) manifest.Set {
	resources := s.resources(t)
	isNeeded := map[manifest.ID]bool{}
	for _, c := range all {
		isNeeded[c.ours.ID().GroupKind()] = true
		for _, name := range []string{c.theirs.ID().Namespace, c.ours.ID().Namespace} {
			if id := (manifest.ID{Kind: "Namespace", Name: name}); name != "" && !isNeeded[id] {
				isNeeded[id] = true
				fields := manifest.Map{"apiVersion": "v1", "kind": "Namespace", "metadata": manifest.Map{"name": name}}
				candidates = append(candidates, manifest.Draft{Fields: fields})
			}
		}
	}
	var foundations manifest.Set
	for _, draft := range candidates {
		id := draft.ID()
		if id.IsCRD() {
			id = manifest.KindDefinedBy(draft.Fields)
		}
		isFoundation := draft.ID().IsCRD() || id.IsCore("Namespace") && id.Name != ""
		if isFoundation && isNeeded[id] && s.apply(t.Context(), resources, draft.Fields, metav1.DryRunAll) == nil {
			isNeeded[id] = false
			foundations = append(foundations, draft.Object())
		}
	}
	return foundations
}
