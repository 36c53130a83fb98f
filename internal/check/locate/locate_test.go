package locate_test

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/check/locate"
	"gitops-build/internal/testkit/fixture"
)

const source = `{apiVersion: v1, kind: Service, metadata: {name: web}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  restartPolicy: Always
  containers:
  - name: web
    image: web
`

// rendered is the Pod of source, with a prefix and some patches.
const rendered = `
apiVersion: v1
kind: Pod
metadata: {name: prod-web, labels: {team: "a b"}}
spec:
  restartPolicy: Sometimes
  containers: [{name: proxy, image: proxy}, {name: web, image: web}]
`

func TestLocate(t *testing.T) {
	const patch = "kind: Pod\nmetadata: {name: web}\nspec:\n  restartPolicy: Sometimes\n"
	for name, test := range map[string]struct {
		field string
		// file and text are those of one more input.
		file, text string
		want       string
	}{
		"in an item that a patch has moved": {field: "spec.containers.1.image", want: "pod.yaml:11"},
		"around a field that is missing":    {field: "spec.containers.1.ports", want: "pod.yaml:10"},
		"in a strategic merge patch":        {"spec.restartPolicy", "patch.yaml", patch, "patch.yaml:4"},
		"not in a patch of another object": {
			"spec.restartPolicy", "patch.yaml", strings.Replace(patch, "web", "api", 1), "pod.yaml:8",
		},
		"not in a patch with another value": {
			"spec.restartPolicy", "patch.yaml", strings.Replace(patch, "Sometimes", "Never", 1), "pod.yaml:8",
		},
		"not in a template": {"spec.restartPolicy", "chart/templates/pod.yaml", patch, "pod.yaml:8"},
		"in a JSON patch": {
			"spec.restartPolicy", "ops.yaml",
			"- {op: remove, path: /a}\n- {op: replace, path: /spec/restartPolicy, value: Sometimes}\n", "ops.yaml:2",
		},
		"in an inline patch with a target": {
			"spec.restartPolicy", "kustomization.yaml",
			"patches:\n- target: {kind: Pod}\n  patch: |\n    kind: Pod\n    metadata: {name: any}\n" +
				"    spec: {restartPolicy: Sometimes}\n",
			"kustomization.yaml:6",
		},
		"in common labels": {
			"metadata.labels.team", "kustomization.yaml", "labels:\n- pairs:\n    team: a b\n", "kustomization.yaml:3",
		},
	} {
		files := map[string]string{"pod.yaml": source, test.file: test.text}
		if got := locateIn(t, files, 3, test.field); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestAnObjectWithoutAReadableSourceKeepsItsOwnPlace(t *testing.T) {
	if got := locateIn(t, map[string]string{"pod.yaml": source}, 0, "spec.containers.0.image"); got != "pod.yaml:0" {
		t.Errorf("an object of a template is at %s", got)
	}
	if got := locateIn(t, nil, 3, "spec.restartPolicy"); got != "pod.yaml:3" {
		t.Errorf("an object of a file that is gone is at %s", got)
	}
}

// locateIn returns the place of a field of the rendered Pod, which comes from a line of pod.yaml.
func locateIn(t *testing.T, files map[string]string, line int, field string) string {
	object := fixture.Set(t, rendered)[0]
	object.Origin = "pod.yaml"
	object.Line = line
	sources := &locate.Sources{Names: slices.Sorted(maps.Keys(files)), Read: func(name string) ([]byte, error) {
		if text, ok := files[name]; ok {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	}}
	file, line := sources.Locate(object, strings.Split(field, "."))
	return fmt.Sprintf("%s:%d", file, line)
}
