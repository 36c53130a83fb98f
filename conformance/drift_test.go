//go:build conformance

package conformance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/testkit"
)

// drift runs verify against text, and returns "type Kind/name path" for each difference.
func drift(t *testing.T, values, text string) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "committed.yaml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	stdout, stderr, code := run(t, corpus, program, "verify", "drift/envoy-gateway/chart", "--raw", "--release-name", "gateway-helm",
		"-n", "envoy-gateway-system", "-f", values, "--manifests", path, "--format", "json")
	var report struct {
		Targets []struct {
			Changes []struct {
				Type, Kind, Name string
				Fields           []struct{ Path string }
			}
		}
	}
	if err := json.Unmarshal([]byte(stdout), &report); err != nil || code != min(1, len(report.Targets[0].Changes)) {
		t.Fatalf("exit code %d, %v:\n%s", code, err, stderr)
	}
	var found []string
	for _, change := range report.Targets[0].Changes {
		text := change.Type + " " + change.Kind + "/" + change.Name
		for _, field := range change.Fields {
			text += " " + field.Path
		}
		found = append(found, text)
	}
	return found
}

func TestCorpusDrift(t *testing.T) {
	for n, values := range glob(t, 34, "drift/envoy-gateway/rendered/*.in.yaml") {
		t.Run(filepath.Base(values), func(t *testing.T) {
			t.Parallel()
			committed, err := os.ReadFile(filepath.Join(corpus, strings.Replace(values, ".in.", ".out.", 1)))
			if err != nil {
				t.Fatal(err)
			}
			objects, err := testkit.Objects(string(committed))
			if err != nil {
				t.Fatal(err)
			}
			join := func(objects []testkit.Object) string { return testkit.Show(objects) }
			victim := objects[n%len(objects)]
			without := join(slices.Delete(slices.Clone(objects), n%len(objects), n%len(objects)+1))
			victim["apiVersion"] = victim["apiVersion"].(string) + "beta9"
			for name, c := range map[string]struct {
				text string
				want []string
			}{
				"as committed":      {string(committed), nil},
				"by Helm 4":         {must(t, corpus, "helm4", "template", "gateway-helm", "drift/envoy-gateway/chart", "-f", values, "-n", "envoy-gateway-system"), nil},
				"one field changed": {join(objects), []string{"changed " + victim.Name() + " apiVersion"}},
				"one object less":   {without, []string{"added " + victim.Name()}},
				"one object more":   {string(committed) + "\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: extra}}", []string{"removed Namespace/extra"}},
			} {
				if got := drift(t, values, c.text); !slices.Equal(got, c.want) {
					t.Errorf("%s: got %v, want %v", name, got, c.want)
				}
			}
		})
	}
}
