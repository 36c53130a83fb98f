package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/testkit"
)

func configMap(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", namespace: x}, data: {v: %s}}\n"
}

// editable lists the files of a repository that edits may write, each with a %s for what varies.
var editable = map[string]string{
	"gitops-build.yaml":           "version: 1\ndefaults: {kubeVersion: 1.30.0-%s}\ntargets: [{path: apps/*}, {path: charts/echo, values: link/values.yaml}]\n",
	"apps/a/kustomization.yaml":   "resources: [../../base]\ncomponents: [../../component]\nnamePrefix: %s-\n",
	"apps/b/kustomization.yaml":   "resources: [../../link/object.yaml]\nconfigMapGenerator: [{name: %s, files: [data.txt]}]\npatches: [{path: patch.yaml, target: {}}]\n",
	"apps/b/data.txt":             "%s",
	"apps/b/patch.yaml":           "- {op: add, path: /extra, value: %s}\n",
	"apps/c/one.yaml":             configMap("one"),
	"apps/c/deep/two.yaml":        configMap("two"),
	"apps/c/kustomization.yaml":   "resources: [one.yaml]\nnameSuffix: -%s\n",
	"base/kustomization.yaml":     "helmGlobals: {chartHome: ../charts}\nhelmCharts: [{name: echo, releaseName: %s, valuesFile: values.yaml}]\n",
	"base/values.yaml":            "base: %s\n",
	"component/kustomization.yml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations: {c: %s}\n",
	"charts/echo/values.yaml":     "default: %s\n",
	"charts/echo/.helmignore":     "more.yaml\n%s\n",
	"charts/echo/templates/more.yaml": "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: %s\n" +
		"  labels: {files: '{{ len (.Files.Glob \"**\") }}'}\n",
	"charts/echo/notes.txt": "%s",
	"left/object.yaml":      configMap("left"),
	"left/values.yaml":      "left: %s\n",
	"right/object.yaml":     configMap("right"),
	"right/values.yaml":     "right: %s\n",
}

// editor makes random edits, and soon undoes those that break a target.
type editor struct {
	sandbox
	rand    *rand.Rand
	names   []string
	missing []string
}

func (e *editor) put(name string) {
	e.write(name, fmt.Sprintf(editable[name], fmt.Sprint("v", e.rand.IntN(3))))
}

func (e *editor) edit() string {
	name := e.names[e.rand.IntN(len(e.names))]
	switch n := e.rand.IntN(8); {
	case n < 3 && len(e.missing) > 0:
		name, e.missing = e.missing[0], e.missing[1:]
	case n == 3 && name != "gitops-build.yaml":
		_ = os.Remove(e.path(name)) // It may be gone already.
		e.missing = append(e.missing, name)
		return "delete " + name
	case n == 4 && name != "gitops-build.yaml":
		_ = os.Rename(e.path(name), e.path(filepath.Join(filepath.Dir(name), "renamed.yaml")))
		e.missing = append(e.missing, name)
		return "rename " + name
	case n == 5:
		old, _ := os.Readlink(e.path("link"))
		e.check(os.Remove(e.path("link")))
		e.check(os.Symlink(map[string]string{"left": "right", "right": "left"}[old], e.path("link")))
		return "retarget link"
	}
	e.put(name)
	return "write " + name
}

var editedTargets = []string{"a", "b", "c", "echo"}

func (e *editor) buildEach(flags ...string) map[string]outcome {
	outcomes := map[string]outcome{}
	for _, name := range editedTargets {
		outcomes[name] = e.run(append([]string{"build", name}, flags...)...)
	}
	return outcomes
}

func TestCacheAndChangedSinceFollowRandomEdits(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			e := &editor{sandbox: newSandbox(t), rand: rand.New(rand.NewPCG(seed, 7)), names: slices.Sorted(maps.Keys(editable))}
			e.copy("testdata/charts/echo", "charts/echo")
			for _, name := range e.names {
				e.put(name)
			}
			e.check(os.Remove(e.path("apps/c/kustomization.yaml")))
			e.check(os.Symlink("left", e.path("link")))
			before, changes, skips := e.buildEach(), 0, 0
			for range 20 {
				e.commit()
				edit := e.edit()
				selected := strings.Fields(e.must(testkit.Program, "list", "--changed-since", "HEAD"))
				cached, fresh := e.buildEach(), e.buildEach("--no-cache")
				for _, name := range editedTargets {
					if cached[name] != fresh[name] {
						t.Fatalf("after %q, %s gives from the cache:\n%v\nand without:\n%v", edit, name, cached[name], fresh[name])
					}
					switch isChanged := fresh[name].stdout != before[name].stdout; {
					case isChanged && !slices.Contains(selected, name):
						t.Fatalf("after %q, --changed-since misses %s", edit, name)
					case isChanged:
						changes++
					case !slices.Contains(selected, name):
						skips++
					}
				}
				before = fresh
			}
			if changes < 5 || skips < 5 {
				t.Errorf("the edits show too little: %d changes and %d skipped targets", changes, skips)
			}
		})
	}
}

func TestCacheServesAnotherCheckoutAndMendsItself(t *testing.T) {
	t.Parallel()
	first, second, cache := newSandbox(t), newSandbox(t), t.TempDir()
	entries := func() map[string]os.FileInfo {
		paths, _ := filepath.Glob(filepath.Join(cache, "renders", "*"))
		infos := map[string]os.FileInfo{}
		for _, path := range paths {
			info, err := os.Stat(path)
			first.check(err)
			infos[path] = info
		}
		return infos
	}
	build := func(w sandbox) string { return w.must(testkit.Program, "build", "web", "--cache-dir", cache) }
	first.copy("testdata/charts/web", "web")
	second.copy("testdata/charts/web", "web")
	want, stored := build(first), entries()
	// A miss would have replaced the files.
	if got := build(second); got != want || len(stored) == 0 || !maps.EqualFunc(stored, entries(), os.SameFile) {
		t.Fatalf("the second checkout was not served by the %d entries of the first", len(stored))
	}
	for path := range stored {
		data, err := os.ReadFile(path)
		first.check(err)
		data[len(data)-2] ^= 1
		first.check(os.WriteFile(path, data, 0o600))
		if got := build(first); got != want {
			t.Fatalf("a damaged entry gives:\n%s", got)
		}
	}
}
