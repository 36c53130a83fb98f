package pipeline_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"gitops-build/internal/baseline"
	"gitops-build/internal/config"
	"gitops-build/internal/pipeline"
	"gitops-build/internal/report"
	"gitops-build/internal/testkit/fixture"
)

// One cache serves a whole history, whose every step is checked in a fresh checkout.
func TestAWarmCacheChangesNoReport(t *testing.T) {
	t.Parallel()
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 3))
		warm := pipeline.Options{CacheDir: t.TempDir()}
		before := randomFleet(random)
		for step := range 8 {
			after := changeSome(random, before, randomFleet(random), 5)
			dir := fixture.WriteFiles(t, before)
			fixture.Commit(t, dir)
			fixture.WriteIn(t, dir, after)
			want := reportOf(t, dir, pipeline.Options{NoCache: true})
			if got := reportOf(t, dir, warm); got != want {
				t.Fatalf("seed %d, step %d: with the cache:\n%s\nwithout:\n%s", seed, step, got, want)
			}
			before = after
		}
		if entries, err := os.ReadDir(filepath.Join(warm.CacheDir, "renders")); len(entries) < 20 {
			t.Errorf("seed %d: the cache has only %d entries: %v", seed, len(entries), err)
		}
	}
}

// reportOf returns all that check says of a checkout.
func reportOf(t *testing.T, dir string, options pipeline.Options) string {
	t.Helper()
	ctx := fixture.Context(t, dir)
	options.Offline = true
	options.IsCheck = true
	session, err := pipeline.Open(ctx, config.Request{Dir: dir, Flags: config.Bind(&pflag.FlagSet{})}, options)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	run := session.Check(ctx, baseline.Base{Ref: "HEAD"})
	return report.JSON(run) + report.Log(run, report.Style{Verbose: true})
}

// randomFleet is randomTree with a second cluster, and with a choice for each kind of input that a unit has.
func randomFleet(random *rand.Rand) map[string]string {
	tree := randomTree(random)
	tree["gitops-build.yaml"] = "{version: 1, targets: [{path: clusters/*, recursive: true, " +
		pick(random, "", "kubeVersion: 1.24.0", "kubeVersion: 1.30.0", "fluxVersion: 2.8.0") + "}]}"
	tree[".sourceignore"] = pick(random, "", "", "a/two.yaml")
	tree["chart/values.yaml"] = pick(random, "{size: 1}", "{size: 2}", "{size: large}")
	tree["chart/crds/widget.yaml"] = widgetCRD(pick(random, "integer", "string"), pick(random, "Namespaced", "Cluster"))
	tree["chart/templates/all.yaml"] = randomTemplate(random)
	tree["clusters/two/flux-system/gotk-sync.yaml"] = kustomization("flux-system", "clusters/two", "flux-system", "")
	for _, name := range []string{"one", "two"} {
		tree["clusters/"+name+"/releases.yaml"] = kustomization("releases", "releases", "flux-system",
			"postBuild: {substitute: {B: "+pick(random, "c", "d")+"}}, "+pick(random, "", "", "targetNamespace: shop"))
	}
	tree["releases/values.yaml"] = object("v1", "ConfigMap", "values", "default",
		`data: {values.yaml: "`+pick(random, "size: 3", "size: small", "unused: 1")+`"}`)
	tree["releases/widget.yaml"] = object("one.example.com/v1", "Widget", "own", "default",
		"spec: {size: "+pick(random, "1", "a", `"${B}"`)+"}")
	tree["releases/provider.yaml"] = object(operatorAPI, "ResourceSetInputProvider", "sizes", "default",
		"spec: {type: Static, defaultValues: {size: "+pick(random, "1", "2", "huge")+"}}")
	tree["releases/set.yaml"] = randomResourceSet(random)
	for _, name := range []string{"web", "api"} {
		tree["releases/"+name+".yaml"] = randomRelease(random, name)
	}
	return tree
}

func widgetCRD(sizeType, scope string) string {
	schema := "{type: object, properties: {spec: {type: object, properties: {size: {type: " + sizeType + "}}}}}"
	return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.one.example.com", "",
		"spec: {group: one.example.com, scope: "+scope+", names: {plural: widgets, kind: Widget}, "+
			"versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: "+schema+"}}]}")
}

func randomTemplate(random *rand.Rand) string {
	const name, namespace = "{{ .Release.Name }}", "{{ .Release.Namespace }}"
	configMap := pick(random, "x", "values")
	pod := "spec: {containers: [{name: a, image: a, envFrom: [{configMapRef: {name: " + configMap + "}}]}]}"
	return strings.Join([]string{
		object("v1", "ConfigMap", name, namespace,
			`data: {b: "{{ .Values.b }}", kube: "{{ .Capabilities.KubeVersion }}"}`),
		object("v1", "Pod", name, namespace, pod),
		`{{ if .Capabilities.APIVersions.Has "one.example.com/v1" }}` +
			object("one.example.com/v1", "Widget", name, namespace, "spec: {size: {{ .Values.size }} }") +
			"{{ end }}\n",
		pick(random, "", "", "", object("policy/v1beta1", "PodDisruptionBudget", name, namespace, "spec: {}"),
			object("v1", "Secret", name, namespace, `stringData: {a: "{{ randAlphaNum 9 }}"}`)),
	}, "---\n")
}

const operatorAPI = "fluxcd.controlplane.io/v1"

func randomResourceSet(random *rand.Rand) string {
	widget := "{apiVersion: one.example.com/v1, kind: Widget, spec: {size: << inputs.size >>}, " +
		"metadata: {name: made-" + pick(random, "a", "b", "${B}") + ", namespace: default}}"
	return object(operatorAPI, "ResourceSet", "widgets", "default",
		"spec: {inputsFrom: [{name: sizes}], resourcesTemplate: '"+widget+"'}")
}

func randomRelease(random *rand.Rand, name string) string {
	return object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, "default", "spec: {interval: 5m, "+
		"chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}, "+
		"values: {"+pick(random, "b: c", `b: "${B}"`, "b: c, typo: 1")+"}, "+pick(random,
		"", "install: {crds: Skip}", "valuesFrom: [{kind: ConfigMap, name: values}]",
		"commonMetadata: {labels: {a: b}}",
		`postRenderers: [{kustomize: {images: [{name: a, newTag: "`+pick(random, "1", "2")+`"}]}}]`)+"}")
}
