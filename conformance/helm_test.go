//go:build conformance

package conformance

import (
	"cmp"
	"path"
	"strings"
	"testing"

	"gitops-build/internal/testkit"
	"gitops-build/internal/testkit/fixture"
)

var helmPrograms = map[string]string{"3": "helm", "4": "helm4"}

// compareWithHelm checks the objects, and their order. A value may differ only if it also does between two runs of Helm.
func compareWithHelm(t *testing.T, dir, chart string, flags ...string) {
	t.Helper()
	flags = append(flags, chart, "-n", "shop", "--kube-version", "1.34.0", "--include-crds")
	lines := func(name string, args ...string) []string {
		objects, err := testkit.Objects(must(t, dir, name, append(args, flags...)...))
		if err != nil || len(objects) == 0 {
			t.Fatalf("%s prints no objects: %v", name, err)
		}
		var unwrapped []any
		for _, object := range objects {
			if items, isList := object["items"].([]any); isList {
				unwrapped = append(unwrapped, items...)
			} else {
				unwrapped = append(unwrapped, object)
			}
		}
		return strings.Split(testkit.Show(unwrapped), `",`)
	}
	for version, helm := range helmPrograms {
		got := lines(program, "build", "--raw", "--helm-version", version, "--release-name", "web")
		want, again := lines(helm, "template", "web"), lines(helm, "template", "web")
		if len(got) != len(want) {
			t.Fatalf("Helm %s: %d values, want %d", version, len(got), len(want))
		}
		for i := range want {
			if got[i] != want[i] && again[i] == want[i] {
				t.Fatalf("Helm %s: got\n%s\nwant\n%s", version, got[i], want[i])
			}
		}
	}
}

var requiredValues = map[string]string{"aws-load-balancer-controller": "clusterName=test", "external-dns": "policy=sync"}

func TestCorpusChartsEqualHelm(t *testing.T) {
	for _, chart := range glob(t, 12, "charts/*") {
		t.Run(path.Base(chart), func(t *testing.T) {
			t.Parallel()
			compareWithHelm(t, corpus, chart, "--set", cmp.Or(requiredValues[path.Base(chart)], "nameOverride=web"))
		})
	}
}

func TestWhereHelm3AndHelm4Differ(t *testing.T) {
	compareWithHelm(t, fixture.WriteArchive(t, `
-- more.yaml --
first: 1
nested: {removed: null}
---
second: 2
-- chart/Chart.yaml --
apiVersion: v2
name: web
version: 1.0.0
maintainers: [{name: team}]
dependencies: [{name: cache, version: 1.0.0, alias: store}]
-- chart/values.yaml --
blank: null
nested: {blank: null, removed: 1}
store: {own: null}
---
later: true
-- chart/charts/cache/Chart.yaml --
{apiVersion: v2, name: cache, version: 1.0.0}
-- chart/charts/cache/values.yaml --
{own: 1, nested: {blank: null}}
-- chart/charts/cache/templates/map.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Chart.Name }}}, data: {all: {{ list .Chart .Values .Template | toJson | quote }}}}
-- chart/templates/all.yaml --
{apiVersion: v1, kind: Zone, metadata: {name: a}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: a}}
---
{apiVersion: v1, kind: Area, metadata: {name: a}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: facts}
data:
  chart: {{ list .Chart .Subcharts.store.Chart.Name | toJson | quote }}
  types: {{ list (kindOf .Chart) (typeOf .Values) (kindOf .Capabilities.APIVersions) | toJson | quote }}
  values: {{ toJson .Values | quote }}
  release: {{ toJson .Release | quote }}
  capabilities: {{ list .Capabilities.HelmVersion.Version .Capabilities.KubeVersion (sortAlpha .Capabilities.APIVersions) | toJson | quote }}
  kept: |+
    text

---
apiVersion: v1
kind: ConfigMap
metadata: {name: end}
`), "chart", "-f", "more.yaml")
}
