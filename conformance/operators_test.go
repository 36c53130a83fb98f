//go:build conformance

package conformance

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
)

var operators = []struct {
	name, namespace string
	// unpaired counts the objects that only one side has.
	unpaired, maxLines int
	names              []string
}{
	{"lws", "lws-system", 5, 30, []string{"the chart lacks: create pods", "webhooks[name=vdisaggregatedset.kb.io]: only config/default has it"}},
	{"kueue", "kueue-system", 1, 25, []string{`groupKindConcurrency["Cohort.kueue.x-k8s.io"]: the chart lacks it`}},
	{"node-readiness-controller", "nrr-system", 1, 30, []string{"node-readiness-controller is nrr-controller-manager in config/default"}},
}

func TestCorpusOperatorsArePairedAndAccepted(t *testing.T) {
	needCorpus(t)
	for _, o := range operators {
		t.Run(o.name, func(t *testing.T) {
			dir, accepted := filepath.Join(corpus, "operators", o.name), filepath.Join(t.TempDir(), "accepted.yaml")
			args := []string{"verify", "charts/" + o.name, "-n", o.namespace, "--loose", "--manifests", "config/default"}
			report, _, code := run(t, dir, program, args...)
			isNamed := !slices.ContainsFunc(o.names, func(text string) bool { return !strings.Contains(report, text) })
			hasDefault := regexp.MustCompile(`ClusterIP|Threshold|timeoutSeconds|reinvocationPolicy|prun`).MatchString(report)
			if code != 1 || !isNamed || hasDefault || strings.Count(report, "\n") > o.maxLines || strings.Count(report, "), only in ") != o.unpaired {
				t.Errorf("exit code %d, with this report:\n%s", code, report)
			}
			must(t, dir, program, append(args, "--accepted", accepted, "--accept")...)
			must(t, dir, program, append(args, "--accepted", accepted)...)
		})
	}
}

// withoutMeaning finds the fields that a loose comparison is documented to overlook.
var withoutMeaning = regexp.MustCompile(`^\.status|^\.metadata\.(name|namespace)$|(ontainers|volumes|ports|webhooks)\[\d+\]\.name$|helm\.sh/|checksum|` +
	`app\.kubernetes\.io/(instance|managed-by|version)$|toolkit\.fluxcd\.io/`)

func TestCorpusOperatorsTurnRedOnAnyOtherChange(t *testing.T) {
	needCorpus(t)
	r := rand.New(rand.NewPCG(*mutationSeed, 1))
	for _, o := range operators {
		source := filepath.Join(corpus, "operators", o.name)
		sides := []string{must(t, source, program, "build", "charts/"+o.name, "-n", o.namespace, "--include-crds"), must(t, source, program, "build", "config/default")}
		dir := fixture.WriteFiles(t, map[string]string{"chart.yaml": sides[0], "manifests.yaml": sides[1]})
		must(t, dir, program, "verify", "chart.yaml", "--manifests", "manifests.yaml", "--loose", "--accepted", "accepted.yaml", "--accept")
		accepted, err := os.ReadFile(filepath.Join(dir, "accepted.yaml"))
		if err != nil {
			t.Fatal(err)
		}
		files, changes := map[string]string{"gitops-build.yaml": "version: 1\ntargets:\n"}, map[string]string{}
		for i := range 61 {
			name, texts := fmt.Sprint("t", i), slices.Clone(sides)
			// The first target has no change, and must stay green.
			if i > 0 {
				texts[i%2], changes[name] = changeOneField(t, r, texts[i%2])
			}
			files[name+"/chart.yaml"], files[name+"/manifests.yaml"], files[name+"/accepted.yaml"] = texts[0], texts[1], string(accepted)
			files["gitops-build.yaml"] += strings.ReplaceAll("- {name: N, path: N/chart.yaml, manifests: N/manifests.yaml, accepted: N/accepted.yaml, loose: true}\n", "N", name)
		}
		var report struct {
			Targets []struct {
				Name    string
				Changes []struct{ Name string }
			}
		}
		stdout, stderr, code := run(t, fixture.WriteFiles(t, files), program, "verify", "--no-cache", "--format", "json")
		if err := json.Unmarshal([]byte(stdout), &report); err != nil || code != 1 {
			t.Fatalf("exit code %d: %v\n%.2000s", code, err, stderr)
		}
		for _, target := range report.Targets {
			if isRed := len(target.Changes) > 0; isRed != (changes[target.Name] != "") {
				t.Errorf("%s: red is %t after the change of %q", o.name, isRed, changes[target.Name])
			}
		}
	}
}

// changeOneField gives one scalar of one object another value.
func changeOneField(t *testing.T, r *rand.Rand, text string) (changed, where string) {
	t.Helper()
	documents := manifest.Split("", []byte(text))
	document := pick(r, documents...)
	fields, err := manifest.DecodeMap(document.Text)
	if err != nil {
		t.Fatal(err)
	}
	where = manifest.IDOf(fields).String()
	s := pick(r, slices.DeleteFunc(slotsOf(fields, nil, ""), func(s slot) bool {
		_, isMapping := s.fields[s.key].(manifest.Map)
		return isMapping || withoutMeaning.MatchString(s.path)
	})...)
	switch value := s.fields[s.key].(type) {
	case bool:
		s.fields[s.key] = !value
	case int64:
		s.fields[s.key] = value + 1
	case []any:
		s.fields[s.key] = append([]any{"other"}, value[min(1, len(value)):]...)
	default:
		s.fields[s.key] = fmt.Sprint(value, "2")
	}
	return strings.Replace(text, string(document.Text), "---\n"+string(manifest.Print(fields)), 1), where + " " + s.path
}

func TestCorpusGoldenFilesNeedOneEntry(t *testing.T) {
	needCorpus(t)
	dir := filepath.Join(corpus, "drift", "envoy-gateway")
	config := fixture.WriteFiles(t, map[string]string{"gitops-build.yaml": strings.ReplaceAll(`{version: 1, targets: [{root: DIR, path: DIR/chart, raw: true, releaseName: gateway-helm,
  namespace: envoy-gateway-system, forEachValues: DIR/rendered/*.in.yaml, manifests: "DIR/rendered/{values}.out.yaml"}]}`, "DIR", dir)})
	if report := must(t, config, program, "verify"); strings.Count(report, "no drift") != 34 {
		t.Errorf("want 34 targets without drift:\n%s", report)
	}
}
