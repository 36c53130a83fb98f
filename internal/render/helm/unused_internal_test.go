package helm

import (
	"slices"
	"testing"

	"gitops-build/internal/manifest"
)

func TestNearestPath(t *testing.T) {
	known := []string{"image", "image.tag", "server", "server.replicas", "web", "web.port", "db", "db.port"}
	for path, want := range map[string]string{
		"imgae.tag": "image.tag", "server.replica": "server.replicas", "replicas": "server.replicas",
		"port": "", "unrelated": "",
	} {
		if got := nearestPath(path, known); got != want {
			t.Errorf("%s: got %q", path, got)
		}
	}
}

func TestOutermost(t *testing.T) {
	values, err := manifest.DecodeMap([]byte("{all: {a: 1, b: {c: 1}}, some: {a: 1, b: 1}, only: {a: 1}}"))
	chosen := [][]string{{"all", "a"}, {"all", "b", "c"}, {"only", "a"}, {"some", "b"}}
	if got := outermost(values, chosen); err != nil || !slices.Equal(got, []string{"all", "only.a", "some.b"}) {
		t.Errorf("got %v, %v", got, err)
	}
}
