package generated_test

import (
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/render/generated"
)

// value returns a value that ends up in fields of Secret/db, each given as PATH or PATH:LABEL. A checksum is a Deployment's.
func value(text string, paths ...string) generated.Value {
	v := generated.Value{Function: "randAlpha", Answer: generated.Answer{Text: text}}
	for _, path := range paths {
		field := generated.Field{Object: "Secret/db"}
		if field.Path, field.Label, _ = strings.Cut(path, ":"); path == "checksum" {
			field = generated.Field{Object: "Deployment/db", Path: "metadata.annotations.checksum"}
		}
		v.Fields = append(v.Fields, field)
	}
	return v
}

func texts(values []generated.Value) string {
	var all []string
	for _, v := range values {
		all = append(all, v.Text)
	}
	return strings.Join(all, " ")
}

func TestMatch(t *testing.T) {
	type values = []generated.Value
	for name, test := range map[string]struct{ recorded, calls values }{
		"reordered":               {values{value("A", "data.a"), value("B", "data.b")}, values{value("B", "data.b"), value("A", "data.a")}},
		"one call becomes two":    {values{value("A", "data.a", "data.b")}, values{value("A", "data.a"), value("A", "data.b")}},
		"a checksum is no field":  {values{value("A", "data.a", "checksum")}, values{value("none", "data.b", "checksum")}},
		"a key before another":    {values{value("A", "data.url:a")}, values{value("none", "data.url:b"), value("A", "data.url:a")}},
		"data becomes stringData": {values{value("A", "data.a")}, values{value("A", "stringData.a")}},
		"into a Secret as well":   {values{value("A", "metadata.labels.id")}, values{value("A", "metadata.labels.id", "data.id")}},
		"its own field decides": {
			values{value("A", "data.all", "data.a"), value("B", "data.all", "data.b")},
			values{value("B", "data.all", "data.b"), value("A", "data.all", "data.a")},
		},
	} {
		var got values
		matches, displaces := generated.Match(test.calls, test.recorded)
		for _, match := range matches {
			if match == nil {
				match = new(value("none"))
			}
			got = append(got, *match)
		}
		if texts(got) != texts(test.calls) || slices.Contains(displaces, true) {
			t.Errorf("%s: got %s, want %s", name, texts(got), texts(test.calls))
		}
	}
}

func TestTwoCallsThatBecomeOneDisplaceAValue(t *testing.T) {
	_, displaces := generated.Match([]generated.Value{value("", "data.a", "data.b")}, []generated.Value{value("A", "data.a"), value("B", "data.b")})
	if !displaces[0] {
		t.Error("data.b changes unnoticed")
	}
}

func TestRotateAlsoRemovesTheValuesOfAChecksum(t *testing.T) {
	other := value("other", "data.a")
	other.Fields[0].Object = "Secret/other"
	values := []generated.Value{value("A", "data.a"), value("twin", "checksum"), other}
	kept, _ := generated.Rotate(values, []string{"secret/d*"})
	if got := texts(kept); got != "other" {
		t.Errorf("%s is left", got)
	}
}
