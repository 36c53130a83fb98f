package manifest_test

import (
	"bytes"
	"testing"

	"gitops-build/internal/manifest"
)

const definition = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: things.example.com
spec:
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
`

func parseTrees(t *testing.T, text string) []manifest.Tree {
	t.Helper()
	trees, err := manifest.ParseTrees(manifest.Split("objects.yaml", []byte(text)))
	if err != nil {
		t.Fatal(err)
	}
	return trees
}

func TestTreeOpensASchemaOnlyForAPathThatReachesIt(t *testing.T) {
	for path, isOpen := range map[string]bool{"metadata/labels": false, "spec/versions": true, "": true} {
		tree := parseTrees(t, definition)[0]
		tree.Open(path)
		version := manifest.Child(tree.Root, "spec", "versions").Content[0]
		if got := manifest.ChildText(version, "schema", manifest.SchemaKey, "type") == "object"; got != isOpen {
			t.Errorf("%q opens the schema: %t, want %t", path, got, isOpen)
		}
		if draft, err := tree.Draft(); err != nil || !bytes.Equal(draft.Object().YAML, []byte(definition)) {
			t.Errorf("%q: got %v:\n%s", path, err, draft.Object().YAML)
		}
	}
}

func TestTreesKnowTheirLinesAndShareNoAlias(t *testing.T) {
	trees := parseTrees(t, definition+"---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, labels: &labels {key: old}}\ndata: *labels\n")
	manifest.Child(trees[1].Root, "data", "key").Value = "new"
	if got := manifest.ChildText(trees[1].Root, "metadata", "labels", "key"); got != "old" || trees[1].Line != 12 {
		t.Errorf("the label is %q and the line %d, want old and 12", got, trees[1].Line)
	}
}
