package manifest_test

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v2"

	"gitops-build/internal/manifest"
)

// pieces are what makes YAML hard: indicators, keywords, numbers, spaces and breaks.
var pieces = []string{
	"a", "word", "some longer words in a row", "é", "漢", "😀", " ", " ", "  ", "\n", "\n", "\n\n", "\t", "\r", "\x00", "\x1b", "\x7f", "\u0085", "\u00a0",
	":", ": ", "#", " #", "-", "- ", "?", "---", "...", "'", `"`, `\`, "{", "[", ",", "&", "*", "!", "|", ">", "%", "@", "`", "=", "~", ".", "+", "_",
	"y", "No", "on", "OFF", "true", "nULL", "null", "0", "1", "10", "007", "0x1F", "0o7", "0b1", "1e3", "1_000", "1.5", ".inf", ".NaN", "1:30", "2026-01-02", "T10:00:00Z",
	strings.Repeat("x", 70),
}

func randomText(r *rand.Rand) string {
	var b strings.Builder
	isProse := r.IntN(3) == 0
	for range r.IntN(1 << r.IntN(6)) {
		b.WriteString(pieces[r.IntN(len(pieces))])
		if isProse {
			b.Reset()
			b.WriteString(strings.Repeat([]string{"ab cd ", "it's  so ", "a: é ", "tab\t x  "}[r.IntN(4)], r.IntN(40)) + pieces[r.IntN(len(pieces))])
		}
	}
	return b.String()
}

func randomValue(r *rand.Rand, depth int) any {
	switch n := r.IntN(10); {
	case n < 2 && depth > 0:
		return randomMap(r, depth-1)
	case n < 4 && depth > 0:
		list := make([]any, r.IntN(3))
		for i := range list {
			list[i] = randomValue(r, depth-1)
		}
		return list
	case n == 4:
		return []any{nil, true, int64(-7), int64(1000000), uint64(1 << 63), 0.25, 1e21, 1.5e-9}[r.IntN(8)]
	}
	return randomText(r)
}

// randomMap has at most two keys, since the library's order of three can be a cycle.
func randomMap(r *rand.Rand, depth int) manifest.Map {
	m := manifest.Map{}
	prefix := []string{"", "", "k", "k1", "k00", "é"}[r.IntN(6)]
	for range r.IntN(3) {
		m[prefix+randomText(r)] = randomValue(r, depth)
	}
	return m
}

func TestPrintGivesTheLibrarysBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		fields := randomMap(r, 4)
		want, err := yaml.Marshal(fields)
		if err != nil {
			t.Fatal(err)
		}
		if got := manifest.Print(fields); string(got) != string(want) {
			t.Fatalf("for %#v\ngot:\n%s\nwant:\n%s", fields, got, want)
		}
	}
}

func checkRoundTrip(t *testing.T, fields manifest.Map) {
	t.Helper()
	text := manifest.Print(fields)
	docs := manifest.Split("", text)
	if len(docs) != 1 {
		t.Fatalf("%d documents in:\n%s", len(docs), text)
	}
	values, err := docs[0].Decode()
	if err != nil || len(values) != 1 || !reflect.DeepEqual(values[0], fields) {
		t.Fatalf("%#v\nprints as:\n%s\nand reads back as %#v, %v", fields, text, values, err)
	}
}

func TestPrintedFieldsReadBackEqual(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 10000 {
		checkRoundTrip(t, randomMap(r, 4))
	}
}

func FuzzPrint(f *testing.F) {
	for _, text := range []string{"<<", "a\u2028b", "\ufeffa", "x\n\n", " x\n"} {
		f.Add(text, text)
	}
	f.Fuzz(func(t *testing.T, key, text string) {
		key, text = string([]rune(key)), string([]rune(text))
		checkRoundTrip(t, manifest.Map{key: manifest.Map{"a": text, "b": []any{text, manifest.Map{key: text}}}})
	})
}

func TestPrintHasOneOrderOfKeys(t *testing.T) {
	fields := manifest.Map{"a2": nil, "a10": nil, "a1b": nil, "a1": nil, "a02": nil}
	want := string(manifest.Print(fields))
	for range 100 {
		if got := string(manifest.Print(manifest.Clone(fields))); got != want {
			t.Fatalf("got:\n%s\nand before:\n%s", got, want)
		}
	}
}
