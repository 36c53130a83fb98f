package lock_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/lock"
	"gitops-build/internal/testkit/fixture"
)

var sum = strings.Repeat("a", 64)

func chartAt(version string) lock.Chart {
	return lock.Chart{Repository: "https://charts.example", Name: "web", Asked: "1.x", Resolved: version, SHA256: sum}
}

func save(t *testing.T, path string, pins lock.Pins, mode lock.Mode) (*lock.File, []string) {
	t.Helper()
	changes, err := lock.Save(t.Context(), path, pins, mode)
	if err != nil {
		t.Fatal(err)
	}
	file, err := lock.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return file, changes
}

func TestSaveTreatsOldEntriesByItsMode(t *testing.T) {
	old := lock.Pins{
		Charts:  []lock.Chart{chartAt("1.0.0")},
		Remotes: []lock.Remote{{URL: "https://example.com/a.yaml", SHA256: sum}},
	}
	const moved = "moved web from 1.0.0 to 1.1.0"
	for mode, want := range map[lock.Mode][]string{
		lock.Add: nil, lock.Move: {moved}, lock.Replace: {moved, "dropped https://example.com/a.yaml aaaaaaaaaaaa"},
	} {
		path := filepath.Join(t.TempDir(), lock.Name)
		save(t, path, old, lock.Add)
		file, changes := save(t, path, lock.Pins{Charts: []lock.Chart{chartAt("1.1.0")}}, mode)
		keepsOld := file.HasChart(chartAt("1.0.0"))
		if !slices.Equal(changes, want) || keepsOld != (mode == lock.Add) || file.PinsOnlyCharts() {
			t.Errorf("mode %d gives %q, and %+v", mode, changes, file)
		}
	}
}

func TestALockOfOnlyChartsStaysUntilAnEntryChanges(t *testing.T) {
	path := filepath.Join(fixture.WriteFiles(t, map[string]string{lock.Name: "version: 1\ncharts: []\n"}), lock.Name)
	request := lock.Remote{URL: "https://example.com/a.yaml"}
	file, _ := save(t, path, lock.Pins{}, lock.Replace)
	if _, err := (lock.Policy{File: file, IsRequired: true}).Follow(request); err != nil {
		t.Errorf("the older lock refuses a remote file: %v", err)
	}
	file, _ = save(t, path, lock.Pins{Charts: []lock.Chart{chartAt("1.0.0")}}, lock.Add)
	_, err := lock.Policy{File: file, IsRequired: true}.Follow(request)
	fixture.WantError(t, err, "which --locked requires")
}

func TestAHiddenPinAnswersOnlyItsOwnRequest(t *testing.T) {
	chart := lock.Chart{
		Repository: "https://example.com/TOKEN", Name: "web", Asked: "7.7.7", Resolved: "7.7.7", SHA256: sum,
	}
	remote := lock.Remote{URL: "https://example.com/TOKEN.git", Ref: "main", Commit: sum[:40]}
	isSecret := func(text string) bool { return strings.Contains(text, "TOKEN") || text == "7.7.7" }
	path := filepath.Join(t.TempDir(), lock.Name)
	pins := lock.Pins{Charts: []lock.Chart{chart}, Remotes: []lock.Remote{remote}}
	file, _ := save(t, path, pins.Hide(isSecret), lock.Add)
	text, _ := os.ReadFile(path)
	if strings.Contains(string(text), "TOKEN") || strings.Contains(string(text), "7.7.7") {
		t.Errorf("the lock shows a secret:\n%s", text)
	}
	if pin, _ := file.Remote(lock.Remote{URL: remote.URL, Ref: "main"}); pin != remote || !file.HasChart(chart) {
		t.Errorf("the pins are not found in %+v", file)
	}
	chart.Asked = "7.7.8"
	if pin, isFound := file.Chart(chart); isFound {
		t.Errorf("another version gets %+v", pin)
	}
}

func TestADamagedLockIsRefused(t *testing.T) {
	file := "{url: a, sha256: " + sum + "}"
	for text, want := range map[string]string{
		"version: 1\nremotes: [{url: a}]":                                         `the entry for "a" is incomplete`,
		"version: 1\nremotes: [{url: a, ref: main, commit: abc}]":                 `"a main" is incomplete`,
		"version: 1\nremotes: [" + file + ", {url: a, sha256: b" + sum[1:] + "}]": "two different entries for a",
		"remotes: [" + file + "]":                                                 "lacks `version: 1`",
	} {
		_, err := lock.Read(filepath.Join(fixture.WriteFiles(t, map[string]string{lock.Name: text}), lock.Name))
		fixture.WantError(t, err, want)
	}
}
