package manifest_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	yaml3 "go.yaml.in/yaml/v3"

	"gitops-build/internal/manifest"
)

// checkOutline holds the path that sets schemas aside to the plain one.
func checkOutline(t *testing.T, text []byte) (setAside bool) {
	t.Helper()
	docs := manifest.Split("", text)
	plain, plainErr := manifest.Parse("", text)
	outlines, err := manifest.Outlines(docs)
	if plainErr != nil {
		if err == nil {
			t.Fatalf("only the plain path refuses, with %v:\n%s", plainErr, text)
		}
		return false
	}
	var drafts []manifest.Draft
	for _, outline := range outlines {
		drafts = append(drafts, outline.Drafts...)
		setAside = setAside || len(outline.Drafts) > 0 && len(manifest.Schemas(outline.Drafts[0].Fields)) > 0
	}
	if got, want := manifest.Finish(drafts).YAML(), manifest.Finish(plain).YAML(); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("from:\n%s\ngot %v:\n%s\nwant:\n%s", text, err, got, want)
	}
	return setAside
}

func TestSchemasSetAsidePrintTheSame(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	setAside := 0
	for range 1000 {
		version := func() any {
			return manifest.Map{"schema": manifest.Map{manifest.SchemaKey: randomMap(r, 3)}, "z": randomText(r)}
		}
		crd := manifest.Map{
			"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": manifest.Map{"name": "a"},
			"spec": manifest.Map{"versions": []any{version(), version()}},
		}
		text := manifest.Print(crd)
		if other, err := yaml3.Marshal(crd); err == nil && r.IntN(2) == 0 {
			text = other
		}
		if checkOutline(t, text) {
			setAside++
		}
	}
	if setAside < 500 {
		t.Errorf("only %d schemas were set aside", setAside)
	}
}

const crdHead = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}\nspec:\n  versions:\n  - schema:\n      openAPIV3Schema:\n"

func FuzzOutline(f *testing.F) {
	for _, tail := range []string{
		"        default: 1000000.0\n        y: on\n        date: 2026-01-02\n",
		"        a: &x {b: c}\n    other: *x\n",
		"        a: |+\n          text\n\n# comment\n    other: 1\n",
		"        a: \"one\n  two\"\n",
		"        - a\n",
		"        a: b\n  note: |\n    openAPIV3Schema:\n      a: b\n",
	} {
		f.Add(tail)
	}
	f.Fuzz(func(t *testing.T, tail string) { checkOutline(t, []byte(crdHead+tail)) })
}

// FuzzParse holds that whatever is read prints to text that reads back the same.
func FuzzParse(f *testing.F) {
	f.Add([]byte("%YAML 1.1\n---\n{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: A, metadata: {name: a}, 1.5: 0o7, b: !!binary /w==}]}\n...\n"))
	f.Add([]byte("\xff\xfea\x00:\x00 \x00b\x00"))
	f.Add([]byte("apiVersion: v1\nkind: A\nmetadata: {name: a}\nx: [1e21, 1e19, -0.0, 2026-01-02, <<]\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		drafts, err := manifest.Parse("", data)
		if err != nil {
			return
		}
		text := manifest.Finish(drafts).YAML()
		again, err := manifest.Parse("", text)
		if err != nil || !bytes.Equal(manifest.Finish(again).YAML(), text) {
			t.Fatalf("%q prints as:\n%s\nand then as %v:\n%s", data, text, err, manifest.Finish(again).YAML())
		}
	})
}
