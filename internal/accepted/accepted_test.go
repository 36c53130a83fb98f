package accepted

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"

	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/verify"
)

var awkward = []any{
	nil, true, int64(1), 1.5, json.Number("1.10"), "1", "true", "yes", "null", "", "~", "<<", "0x1f", "1:30", "2026-01-02", "a: b", "# a", " a", "a ", "\na", "a\n", "a\n\n",
	"a \n b", "\ta\n", "a\r\n", "é\u2028", "---\n", []any{}, manifest.Map{}, []any{nil}, manifest.Map{"1": "a", "<<": "b"},
}

func difference(from, to any) verify.Difference {
	return verify.Difference{ID: manifest.ID{Kind: "Pod", Name: "a"}, Field: verify.Field{Type: verify.Changed, Path: manifest.Path{manifest.Key("a.b")}, From: from, To: to}}
}

func TestAFileAcceptsItsOwnValuesAndNoOthers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for i, value := range awkward {
		written, _ := Parse("a.yaml", nil)
		written.Accepts(difference(value, []any{value}))
		text, err := written.YAML()
		if err != nil {
			t.Fatal(err)
		}
		if r.IntN(2) == 0 {
			text = append([]byte("\uFEFF---\n"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...)
		}
		for j, other := range awkward {
			read, err := Parse("a.yaml", text)
			if err != nil || read.Accepts(difference(other, []any{value})) != (i == j) || read.Accepts(difference(other, []any{value})) {
				t.Fatalf("%#v against this file: %v\n%s", other, err, text)
			}
		}
	}
}

func TestNullIsNotAbsent(t *testing.T) {
	file, err := Parse("a.yaml", []byte(`{version: 1, differences: [{object: Pod/a, path: '["a.b"]', rendered: 1}]}`))
	added := difference(nil, int64(1))
	added.Type = verify.Added
	if err != nil || file.Accepts(difference(nil, int64(1))) || !file.Accepts(added) {
		t.Errorf("an entry without a side must accept only an absent field: %v", err)
	}
}

func TestMistakesInTheFileAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"differences: []": "does not say `version: 1`", "version: 1\ndifferences:\n- {objekt: a}": "line 3: field objekt not found",
		"version: 1\ndifferences:\n- {path: a}": "a.yaml:3: this entry has no object", "version: 1\n---\nversion: 1": "one YAML document", "version: 9\nmore: a": "has version 9",
	} {
		_, err := Parse("a.yaml", []byte(text))
		fixture.WantError(t, err, want)
	}
}

// FuzzParse checks that a file which can be read is still readable after --accept has added to it.
func FuzzParse(f *testing.F) {
	f.Add([]byte("# a\nversion: 1\ndifferences:\n  - {object: Pod/a, path: '[\"a.b\"]', rendered: 1, manifests: &a [2], reason: b} # c\n  - {object: Pod/b, onlyIn: manifests, digest: a}\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Parse("a.yaml", data)
		if err != nil {
			return
		}
		added := difference([]any{int64(2)}, int64(1))
		file.Accepts(added)
		text, err := file.YAML()
		if err == nil {
			file, err = Parse("a.yaml", text)
		}
		if err != nil || !file.Accepts(added) {
			t.Errorf("%q becomes this, with the error %v:\n%s", data, err, text)
		}
	})
}
