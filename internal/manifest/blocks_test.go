package manifest

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

const generatedSchema = `  description: |-
    A thing: it has
      parts.

    # And more.
  properties:
    "on":
      type: boolean
    size:
      default: 1
      description: How large it
        is - in bytes, or ‘pages’.
      enum:
      - small
      - "no"
      - 1.5
      pattern: '^a: #b$'
      anyOf:
        - type: integer
          format: int32
        - required:
          - a
    empty: {}
    blank:
  note: |
    Ends with a line break.
`

// checkAgainstLibrary reports whether the text was read without the library taking all of it.
func checkAgainstLibrary(t *testing.T, text string) bool {
	t.Helper()
	got, ok := readBlocks(text)
	if want, err := DecodeMap([]byte(text)); ok && (err != nil || !reflect.DeepEqual(got, want)) && !strings.Contains(strings.ToLower(text), ".nan") {
		t.Fatalf("%q gives\n%#v, and the library\n%#v, %v", text, got, want, err)
	}
	return ok
}

func TestBlocksEqualTheLibrary(t *testing.T) {
	if !checkAgainstLibrary(t, generatedSchema) {
		t.Fatal("a usual schema is left to the library")
	}
	pieces := []string{
		"", " ", "  ", "\n", "\n  ", "\n    ", "\n      ", "- ", ":", ": ", " #", "#", "|", "|-", "|+", ">", `"`, "'", "&a ", "*a", "!!str ", "<<: ", "? ",
		"[", "]", "{", "}", ",", "no", "null", "~", "1", "2020-01-01", "key: ", "\t", "\r", "\u00a0", "\u2028", "\ufeff", "---", "...", "%",
	}
	random, read := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		text := generatedSchema
		for range 1 + random.IntN(3) {
			at := random.IntN(len(text))
			text = text[:at] + pieces[random.IntN(len(pieces))] + text[min(len(text), at+random.IntN(3)):]
		}
		if checkAgainstLibrary(t, text) {
			read++
		}
	}
	if read < 2000 {
		t.Errorf("only %d texts were compared", read)
	}
}

func FuzzBlocks(f *testing.F) {
	f.Add(generatedSchema)
	f.Add(" a:\n - b: |\n    c\n")
	f.Fuzz(func(t *testing.T, text string) { checkAgainstLibrary(t, text) })
}

func TestScalarsEqualTheLibrary(t *testing.T) {
	pieces := []string{
		"0", "1", "9", "e", "x", "o", "b", ".", "./", "/", "-", "--", "_", ":", " ", "#", "m", "Gi", "s", "T", "Z",
		`"`, "'", `\`, "true", "null", "{}", "[]", "2020-01-01", "10:20:30", "99999999999999999999", "\n  ",
	}
	random := rand.New(rand.NewPCG(3, 4))
	read := 0
	for range 30_000 {
		value := ""
		for range 1 + random.IntN(5) {
			value += pieces[random.IntN(len(pieces))]
		}
		if checkAgainstLibrary(t, "key: "+value+"\nlist:\n- "+value+"\n") {
			read++
		}
	}
	if read < 10_000 {
		t.Errorf("only %d texts were compared", read)
	}
}

func TestParseEditedEqualsParse(t *testing.T) {
	const start = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
	for _, rest := range []string{
		"", "data:\n  a: 1\n", "data:\n  a: b: c\n", "data:\n  a: b # c\n", "data:\n  a: [b, {c: no}]\n",
		"data:\n  a:\n", "data:\n  a: *b\n", "kind: Secret\n", "---\n" + start,
	} {
		got, gotErr := ParseEdited(start + rest)
		want, wantErr := Parse("", []byte(start+rest))
		if !reflect.DeepEqual(got, want) || (gotErr == nil) != (wantErr == nil) {
			t.Errorf("%q gives %v, %v; want %v, %v", rest, got, gotErr, want, wantErr)
		}
	}
}
