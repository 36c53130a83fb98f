package kustomize_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/render/kustomize"
	"gitops-build/internal/testkit/fixture"
)

func buildWithPlugin(t *testing.T, role string, run fakePlugin) (kustomize.Result, error) {
	t.Helper()
	return build(t, fixture.WriteArchive(t, `
-- kustomization.yaml --
resources: [objects.yaml]
sortOptions: {order: fifo}
`+role+`: ['{apiVersion: example.com/v1, kind: Run, metadata: {name: r}}']
-- objects.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: first}, data: {a: old}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: second}}
`), ".", kustomize.Options{Plugins: run})
}

func TestObjectKeepsItsOriginWhenAPluginRenamesIt(t *testing.T) {
	result, err := buildWithPlugin(t, "transformers", func(input string) string {
		return strings.Replace(input, "\n  name: first", "\n  name: renamed", 1) + "---\n{apiVersion: v1, kind: Secret, metadata: {name: new}}"
	})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, draft := range result.Drafts {
		got = append(got, fmt.Sprintf("%s %s:%d", draft.ID().Name, draft.Origin, draft.Line))
	}
	if want := []string{"second objects.yaml:3", "renamed objects.yaml:1", "new the fake plugin:0"}; !slices.Equal(got, want) || strings.Contains(printed(result), "annotations") {
		t.Errorf("got %q, want %q, and no annotations in:\n%s", got, want, printed(result))
	}
}

func TestPluginMayNotPrintAnObjectTwice(t *testing.T) {
	_, err := buildWithPlugin(t, "transformers", func(input string) string { return input + "---\n" + input })
	fixture.WantError(t, err, "printed ConfigMap/first twice")
}

func TestValidatorMayChangeNothing(t *testing.T) {
	if _, err := buildWithPlugin(t, "validators", func(input string) string { return input }); err != nil {
		t.Error(err)
	}
	_, err := buildWithPlugin(t, "validators", strings.NewReplacer("a: old", "a: new").Replace)
	fixture.WantError(t, err, "is a validator, but changed the objects")
}

func TestGeneratorAsksForAMergeAndAHash(t *testing.T) {
	result, err := buildWithPlugin(t, "generators", func(string) string {
		return `{apiVersion: v1, kind: ConfigMap, data: {b: new},
  metadata: {name: first, annotations: {kustomize.config.k8s.io/behavior: merge}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: hashed, annotations: {kustomize.config.k8s.io/needs-hash: "true"}}}`
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"data:\n  a: old\n  b: new\nkind: ConfigMap\nmetadata:\n  name: first\n", "name: hashed-"} {
		if !strings.Contains(printed(result), want) {
			t.Errorf("the output lacks %q:\n%s", want, printed(result))
		}
	}
}
