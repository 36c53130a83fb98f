package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"gitops-build/internal/config"
	"gitops-build/internal/finding"
	"gitops-build/internal/host"
	"gitops-build/internal/testkit"
)

// releasedProject is a repository whose files the first release has written, as testdata/README.md describes it.
func releasedProject(t *testing.T) sandbox {
	t.Helper()
	w := newSandbox(t)
	w.copy("testdata/released/project", ".")
	charts := httptest.NewServer(http.FileServer(http.Dir(w.path("repository"))))
	t.Cleanup(charts.Close)
	for _, name := range []string{"gitops-build.lock", "app/kustomization.yaml"} {
		w.write(name, strings.ReplaceAll(w.read(name), releasedRepository, charts.URL))
	}
	w.env = append(w.env, "SOPS_AGE_KEY_FILE="+w.path("age-key.txt"), "COSIGN_PASSWORD=")
	w.commit()
	return w
}

const releasedRepository = "http://127.0.0.1:18080"

func TestFilesOfTheFirstReleaseNeedNoChange(t *testing.T) {
	t.Parallel()
	w := releasedProject(t)
	w.must(testkit.Program, "verify", "--locked")
	w.must(testkit.Program, "verify", "--update")
	w.must(testkit.Program, "lock")
	for _, name := range []string{"app", "shop"} {
		layout := "oci-layout://layout/" + name + ":v1"
		if pulled := w.must(testkit.Program, "pull", layout, "--key", "cosign.pub"); strings.Count(pulled, "\nkind: ") != 3 {
			t.Errorf("the artifact of %s does not have its three objects:\n%s", name, pulled)
		}
		w.must(testkit.Program, "diff", name, "--base", layout)
	}
	if pushed := w.must(testkit.Program, "push", "--format", "json"); strings.Count(pushed, `"pushed": false`) != 2 {
		t.Errorf("push has uploaded something:\n%s", pushed)
	}
	if changes := w.must("git", "status", "--porcelain"); changes != "" {
		t.Errorf("files have changed:\n%s", changes)
	}
}

// released returns the lines of interface.txt that start with a word: the names on each, and the text between the two.
func released(t *testing.T, word string) (subjects []string, names [][]string) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testkit.Top(), "testdata", "released", "interface.txt"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if rest, ok := strings.CutPrefix(line, word); ok {
			subject, list, _ := strings.Cut(rest, ": ")
			subjects, names = append(subjects, strings.TrimSpace(subject)), append(names, strings.Fields(list))
		}
	}
	if len(names) == 0 {
		t.Fatalf("interface.txt has no line for %s", word)
	}
	return subjects, names
}

func checkStillThere(t *testing.T, what string, want, have []string) {
	t.Helper()
	for _, name := range want {
		if !slices.Contains(have, name) {
			t.Errorf("%s: %s is gone", what, name)
		}
	}
}

func TestFlagsOfTheFirstReleaseRemain(t *testing.T) {
	commands, flags := released(t, "flags")
	for i, name := range commands {
		cmd, _, err := newApp(host.Process(), io.Discard, io.Discard).rootCommand().Find([]string{name})
		if err != nil {
			t.Fatal(err)
		}
		for _, both := range flags[i] {
			long, short, _ := strings.Cut(both, "/")
			if flag := cmd.Flag(long); flag == nil || short != "" && flag.Shorthand != short {
				t.Errorf("%s has lost --%s", name, both)
			}
		}
	}
}

func TestFindingCodesOfTheFirstReleaseRemain(t *testing.T) {
	_, codes := released(t, "findings")
	for _, code := range codes[0] {
		if finding.Code(code).Row() < 0 {
			t.Errorf("the finding %s is gone", code)
		}
	}
}

func TestConfigKeysOfTheFirstReleaseRemain(t *testing.T) {
	schema, err := config.Schema()
	if err != nil {
		t.Fatal(err)
	}
	var keys []string
	for _, path := range keyPaths(t, schema) {
		if i := strings.LastIndex(path, "properties."); i >= 0 {
			keys = append(keys, path[i+len("properties."):])
		}
	}
	_, want := released(t, "config keys")
	checkStillThere(t, "config keys", want[0], keys)
}

func TestActionOfTheFirstReleaseRemains(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(testkit.Top(), "action.yml"))
	if err == nil {
		data, err = yaml.YAMLToJSON(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	sections, names := released(t, "action")
	for i, section := range sections {
		for _, name := range names[i] {
			checkStillThere(t, "action.yml", []string{section + "." + name}, keyPaths(t, data))
		}
	}
}

func TestJSONKeysOfTheFirstReleaseRemain(t *testing.T) {
	t.Parallel()
	w := releasedProject(t)
	_, address, _ := strings.Cut(w.read("gitops-build.lock"), "repository: ")
	w.check(os.Remove(w.path("app/kustomization.yaml")))
	w.check(os.Remove(w.path("shop/templates/all.yaml")))
	w.copy("testdata/released/edited", ".")
	w.write("app/kustomization.yaml", strings.ReplaceAll(w.read("app/kustomization.yaml"), releasedRepository, strings.Fields(address)[0]))
	commands, keys := released(t, "json")
	for i, command := range commands {
		report := w.run(append(strings.Fields(command), "--format", "json")...).stdout
		checkStillThere(t, command, keys[i], keyPaths(t, []byte(report)))
	}
}

// keyPaths returns the path of each key in a JSON document, without the indexes of lists.
func keyPaths(t *testing.T, document []byte) []string {
	t.Helper()
	var root any
	if err := json.Unmarshal(document, &root); err != nil {
		t.Fatalf("%v in:\n%s", err, document)
	}
	var paths []string
	var walk func(prefix string, value any)
	walk = func(prefix string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, child := range value {
				paths = append(paths, prefix+key)
				walk(prefix+key+".", child)
			}
		case []any:
			for _, item := range value {
				walk(prefix, item)
			}
		}
	}
	walk("", root)
	return paths
}
