package oci

import (
	"archive/tar"
	"bytes"
	"errors"
	"maps"
	"slices"
	"testing"

	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
)

func setOf(owners ...string) manifest.Set {
	var set manifest.Set
	for _, owner := range owners {
		set = append(set, manifest.Object{YAML: []byte("owner: " + owner + "\n"), Owner: owner})
	}
	return set
}

func pack(t *testing.T, set manifest.Set, layout Layout, annotations map[string]string) *Artifact {
	t.Helper()
	artifact, err := Pack(set, layout, annotations)
	if err != nil {
		t.Fatal(err)
	}
	return artifact
}

func TestOnlyTheArgumentsOfPackDecideTheDigest(t *testing.T) {
	set := setOf("flux/a", "flux/b")
	first := pack(t, set, Layout{Kustomizations: []string{"flux/a", "flux/b"}}, nil)
	reordered := Layout{Kustomizations: []string{"flux/b", "flux/a"}}
	if pack(t, set, reordered, nil).Digest() != first.Digest() {
		t.Error("the order of the Kustomizations changes the digest")
	}
	annotated := pack(t, set, reordered, map[string]string{"revision": "other"})
	if annotated.Digest() == first.Digest() || !annotated.Holds(set, reordered) {
		t.Error("an annotation should change the digest, and not the content")
	}
	if first.Holds(set[:1], reordered) || first.Holds(set, Layout{}) {
		t.Error("it holds other objects, or another layout")
	}
}

func TestAStageOrAKustomizationWithoutObjectsStillHasItsDirectory(t *testing.T) {
	for _, test := range []struct {
		layout Layout
		want   string
	}{
		{Layout{IsStaged: true, Subdir: "a"}, "a/pre/manifests.yaml"},
		{Layout{Kustomizations: []string{"flux/empty"}}, "flux/empty/manifests.yaml"},
	} {
		files, err := pack(t, setOf("main"), test.layout, nil).Files()
		if data, exists := files[test.want]; !exists || len(data) > 0 {
			t.Errorf("got %v, %v, want an empty %s", slices.Sorted(maps.Keys(files)), err, test.want)
		}
	}
}

func TestAnArtifactWithAnotherFileIsNotOurs(t *testing.T) {
	for _, layout := range []Layout{{}, {IsStaged: true}, {Kustomizations: []string{"flux/a"}}} {
		files, err := pack(t, setOf("flux/a"), layout, nil).Files()
		if err != nil || len(ManifestsIn(files)) == 0 {
			t.Fatalf("%+v is not read back: %v", layout, err)
		}
		files["more.yaml"] = []byte("kind: Secret")
		if found := ManifestsIn(files); found != nil {
			t.Errorf("%+v: %v would be read, and the other file lost", layout, found)
		}
	}
}

func TestFilesRefusesWhatIsNotSafeToUnpack(t *testing.T) {
	for want, header := range map[string]tar.Header{
		`"../a.yaml" leaves the directory`:  {Name: "../a.yaml"},
		`"/a.yaml" leaves the directory`:    {Name: "/a.yaml"},
		`"..\\a.yaml" leaves the directory`: {Name: `..\a.yaml`},
		"is a link or a special file":       {Name: "a.yaml", Typeflag: tar.TypeSymlink, Linkname: "b.yaml"},
		"unpacks to more than the limit":    {Name: "a.yaml", Size: manifest.MaxSize + 1},
		"its layer is cut short":            {Name: "a.yaml", Size: 10},
	} {
		var archive bytes.Buffer
		if err := tar.NewWriter(&archive).WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
		_, err := (&Artifact{tar: archive.Bytes()}).Files()
		fixture.WantError(t, err, want)
		if !errors.Is(err, ErrForeign) {
			t.Errorf("%v is of another kind", err)
		}
	}
}
