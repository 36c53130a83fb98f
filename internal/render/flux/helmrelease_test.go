package flux_test

import (
	"strings"
	"testing"

	"gitops-build/internal/cluster"
	"gitops-build/internal/finding"
	"gitops-build/internal/manifest"
	"gitops-build/internal/testkit/fixture"
)

const localChart = "chart: {spec: {chart: chart, sourceRef: " + bootstrapSource + "}}"

func helmRelease(name, spec string) string {
	return object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, "spec: {"+spec+"}")
}

// withChart returns a repository whose cluster has some objects, and whose chart prints its value color.
func withChart(objects string) map[string]string {
	return map[string]string{
		"cluster/all.yaml":  objects,
		"chart/Chart.yaml":  "{apiVersion: v2, name: app, version: 1.0.0}",
		"chart/values.yaml": "color: default",
		"chart/prod.yaml":   "color: prod",
		"chart/templates/all.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}"},
  data: {color: "{{ .Values.color }}"}}`,
	}
}

func TestAReleaseIsAUnitUnderItsKustomization(t *testing.T) {
	x := stateOf(t, withChart(configMap("before", "")+helmRelease("web", localChart)+configMap("after", "")))
	web := unitNamed(t, x, "web")
	if web.Kind != cluster.HelmRelease || web.Parent != x.Root() || web.Definition.ID != web.ID {
		t.Errorf("got %+v", web)
	}
	if fixture.Names(web.Applied) != "ConfigMap/flux-system/web" || !x.IsInstalledByHelm(web.Applied[0]) {
		t.Errorf("it installs %s", fixture.Names(web.Applied))
	}
	if got := x.Root().Applied; len(got) != 3 || got[web.Position].ID != web.ID {
		t.Errorf("its Kustomization applies %s", fixture.Names(got))
	}
}

func TestWhereAReleaseTakesItsValuesFrom(t *testing.T) {
	objects := configMap("red", "values.yaml: 'color: red', word: plain") +
		object("v1", "Secret", "green", "data: {values.yaml: Y29sb3I6IGdyZWVu}") +
		source("HelmChart", "app", "chart: chart, sourceRef: {kind: GitRepository, name: flux-system}, "+
			"valuesFiles: [chart/prod.yaml]")
	const red, green = "{kind: ConfigMap, name: red}", "{kind: Secret, name: green}"
	for spec, want := range map[string]string{
		localChart: "default",
		localChart + ", valuesFrom: [" + red + "]":                                                      "red",
		localChart + ", valuesFrom: [" + red + ", " + green + "]":                                       "green",
		localChart + ", valuesFrom: [" + red + "], values: {color: inline}":                             "inline",
		localChart + ", valuesFrom: [{kind: ConfigMap, name: missing, optional: true}]":                 "default",
		localChart + ", valuesFrom: [{kind: ConfigMap, name: red, valuesKey: word, targetPath: color}]": "plain",
		"chartRef: {kind: HelmChart, name: app}":                                                        "prod",
	} {
		x := stateOf(t, withChart(objects+helmRelease("web", spec)))
		if got := dataOf(t, x, "web", "color"); got != want || len(x.Gaps) > 0 {
			t.Errorf("%s: got %q, want %q; the gaps are %+v", spec, got, want, x.Gaps)
		}
	}
}

func TestAReleaseWhoseChartIsUnavailableStaysAndIsAGap(t *testing.T) {
	x := stateOf(t, withChart(helmRelease("web", localChart)+
		helmRelease("vendor", "chart: {spec: {chart: app, sourceRef: {kind: Bucket, name: charts}}}")))
	if got := fixture.Names(x.Objects); got != "HelmRelease/flux-system/vendor ConfigMap/flux-system/web" {
		t.Errorf("got %s", got)
	}
	if gaps := x.GapsOf(cluster.MissingValues); len(gaps) != 1 || gaps[0].Object.Name != "vendor" {
		t.Errorf("the gaps are %+v", x.Gaps)
	}
	if len(x.Findings) != 1 || x.Findings[0].Code != finding.HelmReleaseInexact {
		t.Errorf("the findings are %+v", x.Findings)
	}
}

func TestOnlyAMissingInputIsAGap(t *testing.T) {
	for spec, want := range map[string]string{
		"values: {}":                "exactly one of chart and chartRef",
		localChart + ", vaules: {}": "vaules",
		strings.Replace(localChart, "chart: chart", "chart: typo", 1): "typo",
	} {
		plan, err := newFleet(t, withChart(helmRelease("web", spec))).follow(t)
		if err != nil {
			t.Fatal(err)
		}
		err = firstFailure(expand(t, plan))
		fixture.WantError(t, err, "HelmRelease/flux-system/web (cluster/all.yaml): ")
		fixture.WantError(t, err, want)
	}
}

func TestOutsideAClusterAMissingInputIsAnError(t *testing.T) {
	f := newFleet(t, nil)
	plan := f.Apply(fixture.Drafts(t, helmRelease("web", "chartRef: {kind: OCIRepository, name: app}")))
	err := firstFailure(expand(t, plan))
	fixture.WantError(t, err, "OCIRepository flux-system/app is not among the target's objects")
}

func TestANamespaceIsCreatedOnlyIfNothingElseHasIt(t *testing.T) {
	creates := func(name, namespace string) string {
		return helmRelease(name, localChart+", install: {createNamespace: true}, targetNamespace: "+namespace)
	}
	x := stateOf(t, withChart(creates("a", "new")+creates("b", "new")+creates("c", "own")+
		"---\n{apiVersion: v1, kind: Namespace, metadata: {name: own}}"))
	for _, name := range []string{"new", "own"} {
		if found := x.Find(manifest.ID{Kind: "Namespace", Name: name}); len(found) != 1 {
			t.Errorf("the Namespace %s is there %d times", name, len(found))
		}
	}
}

func TestAReleaseWhoseInputsCannotBeReadHasNoDigest(t *testing.T) {
	releases := helmRelease("good", localChart) + helmRelease("bad", localChart+", vaules: {}")
	plan, err := newFleet(t, withChart(releases)).follow(t)
	if err != nil {
		t.Fatal(err)
	}
	digests := plan.Inputs(t.Context(), "shared")
	others := plan.Inputs(t.Context(), "other")
	for id, digest := range digests {
		if id.Name != "good" || digest == others[id] {
			t.Errorf("%s has the digest %s", id, digest.Digest)
		}
	}
	if len(digests) != 1 {
		t.Errorf("got %v", digests)
	}
}
