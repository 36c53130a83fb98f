package chart_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"gitops-build/internal/chart"
	"gitops-build/internal/finding"
	"gitops-build/internal/testkit/fixture"
	"gitops-build/internal/workspace"
)

func archiveOf(t *testing.T, name, version string) []byte {
	t.Helper()
	path, err := chartutil.Save(&helmchart.Chart{Metadata: &helmchart.Metadata{APIVersion: "v2", Name: name, Version: version}}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func load(t *testing.T, files map[string]string) (*chart.Chart, error) {
	t.Helper()
	dir := fixture.WriteFiles(t, files)
	reader := new(workspace.Workspace).Reader(workspace.Scope{Root: dir})
	return chart.NewSource(chart.Options{}).Local(t.Context(), reader, dir)
}

func TestSubcharts(t *testing.T) {
	for name, test := range map[string]struct {
		dependencies string
		want         string
		code         finding.Code
	}{
		"a directory wins over an archive": {`[]`, "cache 1.0.0", finding.SubchartDoubled},
		"the version that is asked wins":   {`[{name: cache, version: ^2}]`, "cache 2.0.0", finding.SubchartDoubled},
		"both versions are asked for":      {`[{name: cache, version: ^1, alias: a}, {name: cache, version: ^2, alias: b}]`, "cache 1.0.0 cache 2.0.0", ""},
		"the right one cannot be fetched": {`[{name: cache, version: ^3, repository: "file://missing"}]`,
			"cache 1.0.0", finding.ChartVersionMismatch},
	} {
		c, err := load(t, map[string]string{
			"Chart.yaml":              "{apiVersion: v2, name: shop, version: 1.0.0, dependencies: " + test.dependencies + "}",
			"charts/cache/Chart.yaml": "{apiVersion: v2, name: cache, version: 1.0.0}",
			"charts/cache-2.0.0.tgz":  string(archiveOf(t, "cache", "2.0.0")),
		})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var got []string
		for _, subchart := range c.Helm(chart.Corrected).Dependencies() {
			got = append(got, subchart.Name(), subchart.Metadata.Version)
		}
		findings := append(finding.List{{}}, c.Findings(chart.Corrected)...)
		if strings.Join(got, " ") != test.want || findings[len(findings)-1].Code != test.code {
			t.Errorf("%s: got %v with %v", name, got, findings[1:])
		}
	}
}

func TestRunawayAliasesInASubchartAreRefused(t *testing.T) {
	_, err := load(t, map[string]string{
		"Chart.yaml":               "{apiVersion: v2, name: shop, version: 1.0.0}",
		"charts/cache/Chart.yaml":  "{apiVersion: v2, name: cache, version: 1.0.0}",
		"charts/cache/values.yaml": "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 900) + "]",
	})
	fixture.WantError(t, err, "charts/cache/values.yaml")
}

func TestRepositoryThatHelmCanRead(t *testing.T) {
	archive := archiveOf(t, "web", "1.0.0")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/index.yaml":
			// This is JSON and no YAML, because of the surrogate pair.
			fmt.Fprint(w, `{"apiVersion": "v1", "entries": {"web": [{"version": "1.0.0", "description": "\ud83d\ude80", "urls": ["assets/1"]}]}}`)
		case strings.Contains(r.Header.Get("Accept"), "application/octet-stream"):
			_, _ = bytes.NewReader(archive).WriteTo(w)
		default:
			fmt.Fprint(w, `{"id": 1}`)
		}
	}))
	defer server.Close()
	t.Setenv("HELM_REPOSITORY_CONFIG", os.DevNull)
	reader := new(workspace.Workspace).Reader(workspace.Scope{Root: t.TempDir()})
	ref := chart.Ref{Repository: server.URL, Name: "web"}
	c, err := chart.NewSource(chart.Options{}).Remote(t.Context(), reader, ref)
	if err != nil || c.Version() != "1.0.0" {
		t.Errorf("got %v", err)
	}
}

func TestChooseTakesNoOtherBuild(t *testing.T) {
	versions := []string{"2.0.0+a", "v2.0.0+b"}
	for asked, want := range map[string]string{"2.0.0+b": "v2.0.0+b", "2.0.0": "2.0.0+a", "2.0.0+c": ""} {
		if got, err := chart.Choose(versions, asked); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", asked, got, err)
		}
	}
}
