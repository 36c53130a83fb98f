package kustomization_test

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"gitops-build/internal/disk"
	"gitops-build/internal/fault"
	"gitops-build/internal/render/kustomization"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

const others = `
-- base/kustomization.yaml --
helmCharts: [{name: web, valuesFile: values.yaml}]
-- component/kustomization.yaml --
{kind: Component, namePrefix: a-}
-- kustomization.yaml --
resources: [base]
`

// open writes the kustomization app, beside the others.
func open(t *testing.T, app string) (*workspace.Reader, string) {
	root := fixture.WriteArchive(t, "-- app/kustomization.yaml --\n"+app+others)
	return new(workspace.Workspace).Reader(workspace.Scope{Root: root}), filepath.Join(root, "app")
}

func TestErrorsNameTheLine(t *testing.T) {
	for app, want := range map[string]string{
		"resources:\n- ../base\n- gone.yaml":                                                "app/kustomization.yaml:3: app/gone.yaml does not exist",
		"namespace: a\nbases: [../component]":                                               "app/kustomization.yaml:2: component/kustomization.yaml is a Component",
		"components: [../base]":                                                             "base/kustomization.yaml is not a Component",
		"resources: [..]":                                                                   "holds app/kustomization.yaml, which kustomize takes for a cycle",
		"namespace: a\nimages:\n- name: a\n  newtags: b":                                    `app/kustomization.yaml:4: unknown field "newtags"`,
		"namespace: a\nnamespace: b":                                                        `app/kustomization.yaml:2: the key "namespace" is given twice`,
		"namespace: a\n---\nnamePrefix: b":                                                  "more than one YAML document",
		"# nothing":                                                                         "it is empty",
		"patches:\n- patch: |\n    kind: Pod\n    a: b: c":                                  "app/kustomization.yaml:4: invalid YAML",
		"patches:\n- patch: '- {op: remove, path: /a}'":                                     "app/kustomization.yaml:2: the inline patch is a JSON patch, and has no target",
		"patches:\n- {patch: '[{op: remove}]', target: {}}":                                 "neither a strategic merge patch nor a JSON patch",
		"transformers: ['{apiVersion: builtin, kind: X, metadata: {name: a}}']":             "kustomize has no builtin plugin X",
		"generators: ['{apiVersion: builtin, kind: HashTransformer, metadata: {name: a}}']": "HashTransformer is a transformer",
	} {
		files, dir := open(t, app)
		_, err := kustomization.Load(t.Context(), files, dir)
		if fixture.WantError(t, err, want); fault.Fix(err) == "" {
			t.Errorf("%v has no fix", err)
		}
	}
}

func TestSharedBaseIsLoadedOnceAndInheritsEachNamespace(t *testing.T) {
	files, dir := open(t, `resources: [../a, ../b]
-- a/kustomization.yaml --
{namespace: a, resources: [../base]}
-- b/kustomization.yaml --
{namespace: b, resources: [../base]}`)
	k, err := kustomization.Load(t.Context(), files, dir)
	if err != nil {
		t.Fatal(err)
	}
	if charts := k.Charts(false); len(charts) != 2 || charts[0].In != charts[1].In || charts[0].Namespace != "a" || charts[1].Namespace != "b" {
		t.Errorf("the charts are %+v", charts)
	}
}

func TestListInputs(t *testing.T) {
	files, dir := open(t, `resources: [../base]
transformers: [patch.yaml]
secretGenerator: [{name: a, files: [key=data.txt]}]
-- app/patch.yaml --
{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: empty.yaml}
-- app/empty.yaml --
-- app/data.txt --`)
	listing := kustomization.ListInputs(t.Context(), files, dir)
	charts := listing.Charts
	complete := listing.IsComplete
	touched := slices.Collect(maps.Keys(files.Touched()))
	for _, name := range []string{"app/patch.yaml", "app/empty.yaml", "app/data.txt", "base/kustomization.yaml", "base/values.yaml"} {
		if !slices.ContainsFunc(touched, func(path string) bool { return disk.Rel(files.Root(), path) == name }) {
			t.Errorf("%s is not among the inputs", name)
		}
	}
	if !complete || len(charts) != 1 {
		t.Errorf("got %d charts, and complete %v", len(charts), complete)
	}
}

func TestListInputsIsIncompleteInDoubt(t *testing.T) {
	for _, app := range []string{
		"resources: [https://git.invalid/org/repo, ../base]",
		"resources: [gone.yaml, ../base]",
		"resources: [../base]\ngenerators: ['{apiVersion: example.com/v1, kind: Run, metadata: {name: a}}']",
		"transformers: [../base]",
	} {
		files, dir := open(t, app)
		listing := kustomization.ListInputs(t.Context(), files, dir)
		charts := listing.Charts
		if complete := listing.IsComplete; complete || len(charts) != 1 {
			t.Errorf("%s: got %d charts, and complete %v", app, len(charts), complete)
		}
	}
}
