package testkit

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"sigs.k8s.io/yaml"
)

// Object is an object as kubectl reads it. The checks do not use our own
// parser, so that they can catch its faults.
type Object map[string]any

// Name gives Kind/name.
func (o Object) Name() string {
	name, _ := Lookup(map[string]any(o), "metadata", "name")
	return fmt.Sprint(o["kind"], "/", name)
}

// Objects parses a YAML stream.
func Objects(text string) ([]Object, error) {
	var all []Object
	for _, doc := range regexp.MustCompile(`(?m)^---.*\n`).Split(text, -1) {
		var object Object
		if err := yaml.Unmarshal([]byte(doc), &object, func(d *json.Decoder) *json.Decoder { d.UseNumber(); return d }); err != nil {
			return nil, err
		}
		if len(object) > 0 {
			all = append(all, object)
		}
	}
	return all, nil
}

// Lookup follows keys and list indexes. The step "length" gives a list's length.
func Lookup(value any, steps ...string) (any, bool) {
	for _, step := range steps {
		var ok bool
		switch parent := value.(type) {
		case map[string]any:
			value, ok = parent[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i < len(parent) {
				value, ok = parent[i], true
			} else if step == "length" {
				value, ok = len(parent), true
			}
		}
		if !ok {
			return nil, false
		}
	}
	return value, true
}

// Show gives a value as JSON.
func Show(value any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	return strings.TrimSpace(b.String())
}

func parse(ts *testscript.TestScript, file string) []Object {
	all, err := Objects(ts.ReadFile(file))
	ts.Check(err)
	return all
}

// pathStep is a key, or one in brackets if it has dots.
var pathStep = regexp.MustCompile(`\[([^\]]+)\]|([^.\[]+)`)

// expect compares with JSON, a bare string that is not JSON, or "absent".
func expect(ts *testscript.TestScript, value any, path, want string) {
	var steps []string
	for _, match := range pathStep.FindAllStringSubmatch(path, -1) {
		steps = append(steps, match[1]+match[2])
	}
	got := "absent"
	if value, ok := Lookup(value, steps...); ok {
		if got = Show(value); value == want && !json.Valid([]byte(want)) {
			return
		}
	}
	if got != want {
		ts.Fatalf("%s is %s, want %s", path, got, want)
	}
}

func field(ts *testscript.TestScript, args []string) {
	all := parse(ts, args[0])
	i := slices.IndexFunc(all, func(o Object) bool { return o.Name() == args[1] })
	if i < 0 {
		ts.Fatalf("%s has no %s", args[0], args[1])
	}
	expect(ts, map[string]any(all[i]), args[2], args[3])
}

func jsonValue(ts *testscript.TestScript, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &value))
	expect(ts, value, args[1], args[2])
}

func sorted(all []Object, show func(Object) string) []string {
	texts := make([]string, len(all))
	for i, object := range all {
		texts[i] = show(object)
	}
	slices.Sort(texts)
	return texts
}

func objects(ts *testscript.TestScript, args []string) {
	if got, want := sorted(parse(ts, args[0]), Object.Name), slices.Sorted(slices.Values(args[1:])); !slices.Equal(got, want) {
		ts.Fatalf("the objects are %v, want %v", got, want)
	}
}

func same(ts *testscript.TestScript, args []string) {
	show := func(o Object) string { return Show(o) }
	a, b := sorted(parse(ts, args[0]), show), sorted(parse(ts, args[1]), show)
	if len(a) == 0 || len(a) != len(b) {
		ts.Fatalf("%s has %d objects, and %s has %d", args[0], len(a), args[1], len(b))
	}
	for i := range a {
		if a[i] != b[i] {
			ts.Fatalf("the objects differ:\n%s\n%s", a[i], b[i])
		}
	}
}

func capture(ts *testscript.TestScript, args []string) {
	match := regexp.MustCompile("(?m)" + args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if match == nil {
		ts.Fatalf("%s has no match for %s", args[1], args[2])
	}
	ts.Setenv(args[0], match[len(match)-1])
}

// nowhere looks for text, plain and in base64 at each offset, in files, directories and gzipped layers.
func nowhere(ts *testscript.TestScript, args []string) {
	text := args[0]
	forms := []string{text}
	for offset := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(text[offset:offset+(len(text)-offset)/3*3])))
	}
	check := func(name string, data []byte) {
		if zip, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
			data, err = io.ReadAll(zip)
			ts.Check(err)
		}
		for _, form := range forms {
			if bytes.Contains(data, []byte(form)) {
				ts.Fatalf("%s holds %s", name, form)
			}
		}
	}
	for _, name := range args[1:] {
		if name == "stdout" || name == "stderr" {
			check(name, []byte(ts.ReadFile(name)))
			continue
		}
		ts.Check(filepath.WalkDir(ts.MkAbs(name), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := os.ReadFile(path)
			check(path, data)
			return err
		}))
	}
}
