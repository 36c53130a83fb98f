package oci

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gitops-build/internal/manifest"
)

// A reader that has the index open keeps a whole one only if it is replaced, and never written in place. So does a killed push.
func TestALayoutsIndexIsReplacedInOneStep(t *testing.T) {
	dir := t.TempDir()
	repo, err := Open(t.Context(), Location{Repository: dir, IsLayout: true}, Access{})
	if err != nil {
		t.Fatal(err)
	}
	var indexes []os.FileInfo
	for _, name := range []string{"old", "new"} {
		artifact, _ := Pack(manifest.Set{{YAML: []byte("name: " + name)}}, Layout{}, nil)
		if err := errors.Join(repo.Upload(t.Context(), artifact), repo.Tag(t.Context(), artifact, "latest")); err != nil {
			t.Fatal(err)
		}
		index, err := os.Open(filepath.Join(dir, "index.json"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = index.Close() })
		info, _ := index.Stat()
		indexes = append(indexes, info)
	}
	if history, err := repo.History(t.Context(), nil); err != nil || len(history) != 2 || os.SameFile(indexes[0], indexes[1]) {
		t.Errorf("want both artifacts in a new index file, got %d: %v", len(history), err)
	}
}

func TestEachLayoutIsReadBack(t *testing.T) {
	for owner, layout := range map[string]Layout{"": {Subdir: "a/b"}, "post": {Subdir: "a", IsStaged: true}, "ns/logo.png": {Kustomizations: []string{"ns/logo.png"}}} {
		artifact, _ := Pack(manifest.Set{{Owner: owner, YAML: []byte("mark")}}, layout, nil)
		files, err := artifact.Files()
		found := slices.DeleteFunc(ManifestsIn(files), func(m Manifests) bool { return string(files[m.Name]) != "mark" })
		if err != nil || len(found) != 1 || found[0].Owner != owner {
			t.Errorf("%+v: got %v: %v", layout, found, err)
		}
	}
}
