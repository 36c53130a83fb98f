package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/testkit"
)

// expectation is a case's expect.json, as testdata/README.md describes it.
type expectation struct {
	About, Kustomize string
	Flags            []string
	Exit             string
	Objects          int
	StderrHas        []string `json:"stderr_has"`
	RawWarning       string   `json:"raw_warning"`
	Checks           []struct {
		Kind, Name string
		Path       []any
		Equals     any
		Absent     bool
	}
}

func TestCases(t *testing.T) {
	cases, err := os.ReadDir(filepath.Join(testkit.Top(), "testdata", "cases"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name(), func(t *testing.T) {
			t.Parallel()
			w := newSandbox(t)
			w.copy("testdata/cases/"+c.Name(), ".")
			var want expectation
			decoder := json.NewDecoder(strings.NewReader(w.read("expect.json")))
			decoder.UseNumber()
			decoder.DisallowUnknownFields()
			w.check(decoder.Decode(&want))
			want.check(w, w.run(append([]string{"build", "."}, want.Flags...)...))
			if want.RawWarning == "" {
				return
			}
			// Under --raw the damage stays, so it must never pass unseen.
			if got := w.run("verify", ".", "--raw", "--strict"); got.code != exitNo || !strings.Contains(got.stderr, "["+want.RawWarning+"]") {
				t.Errorf("under --raw --strict, exit code %d without %s:\n%s", got.code, want.RawWarning, got.stderr)
			}
		})
	}
}

func (want expectation) check(w sandbox, got outcome) {
	objects, err := testkit.Objects(got.stdout)
	w.check(err)
	code, isKnown := map[string]int{"ok": exitOK, "error": exitFailed}[want.Exit]
	if !isKnown {
		w.Fatalf("expect.json has the exit %q; use ok or error", want.Exit)
	}
	if got.code != code || len(objects) != want.Objects {
		w.Fatalf("exit code %d with %d objects, want %d with %d\n%s", got.code, len(objects), code, want.Objects, got.stderr)
	}
	for _, word := range want.StderrHas {
		if !strings.Contains(got.stderr, word) {
			w.Errorf("the messages lack %q:\n%s", word, got.stderr)
		}
	}
	for _, c := range want.Checks {
		i := slices.IndexFunc(objects, func(o testkit.Object) bool { return o.Name() == c.Kind+"/"+c.Name })
		if i < 0 {
			w.Fatalf("there is no %s/%s in:\n%s", c.Kind, c.Name, got.stdout)
		}
		var steps []string
		for _, step := range c.Path {
			steps = append(steps, fmt.Sprint(step))
		}
		if value, ok := testkit.Lookup(map[string]any(objects[i]), steps...); ok == c.Absent || testkit.Show(value) != testkit.Show(c.Equals) {
			w.Errorf("%s/%s %v is %s, want %s", c.Kind, c.Name, steps, testkit.Show(value), testkit.Show(c.Equals))
		}
	}
}
