package oci_test

import (
	"regexp"
	"strings"
	"testing"

	"gitops-build/internal/oci"
)

func TestParseLocation(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for url, want := range map[string]oci.Location{
		"oci://localhost:5000/a/b":      {Repository: "localhost:5000/a/b"},
		"oci://localhost:5000/a:{sha}":  {Repository: "localhost:5000/a", Tag: "{sha}"},
		"oci://example.com/a@" + digest: {Repository: "example.com/a", Digest: digest},
		`oci-layout://C:\out:v1`:        {Repository: `C:\out`, IsLayout: true, Tag: "v1"},
	} {
		if got, err := oci.ParseLocation(url); got != want || err != nil {
			t.Errorf("%s gives %+v, %v", url, got, err)
		}
	}
	for _, url := range []string{"example.com/a", "oci://example.com", "oci://example.com/A", "oci://example.com/a:", "oci://u:sesame@example.com/a", "u:sesame@example.com/a"} {
		if _, err := oci.ParseLocation(url); err == nil || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s gives %v", url, err)
		}
	}
}

func FuzzLocation(f *testing.F) {
	f.Add("oci://example.com/a:b", "-feature/ü+1")
	validTag := regexp.MustCompile(`^(\w[\w.-]{0,127})?$`)
	f.Fuzz(func(t *testing.T, url, text string) {
		tag := oci.ValidTag(text)
		if !validTag.MatchString(tag) {
			t.Fatalf("%q gives the tag %q", text, tag)
		}
		if location, err := oci.ParseLocation(url); err == nil && tag != "" {
			if again, err := oci.ParseLocation(location.At(tag)); err != nil || again.Repository != location.Repository || again.Tag != tag {
				t.Fatalf("%s reads back as %+v, %v", location.At(tag), again, err)
			}
		}
	})
}
