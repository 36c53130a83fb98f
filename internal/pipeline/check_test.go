package pipeline_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/spf13/pflag"

	"gitops-build/internal/baseline"
	"gitops-build/internal/config"
	"gitops-build/internal/finding"
	"gitops-build/internal/pipeline"
	"gitops-build/internal/report"
	"gitops-build/internal/testkit/fixture"
)

const seeds = 25

func TestATreeIsSafeToMergeIntoItself(t *testing.T) {
	t.Parallel()
	codes := map[finding.Code]bool{}
	for seed := range uint64(seeds) {
		tree := randomTree(rand.New(rand.NewPCG(seed, 1)))
		run := checkChange(t, tree, tree)
		if run.Failed() || run.Blocked() || run.Changed() {
			t.Errorf("seed %d:\n%s%s", seed, report.Text(run, report.Style{}), report.Log(run, report.Style{}))
		}
		for _, f := range run.Targets[0].Existing {
			codes[f.Code] = true
		}
	}
	if len(codes) < 10 {
		t.Errorf("the trees have only these faults: %v", codes)
	}
}

func TestAnUnrelatedUnknownSourceRemovesNoError(t *testing.T) {
	t.Parallel()
	codes := map[finding.Code]bool{}
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 2))
		before := randomTree(random)
		after := changeSome(random, before, randomTree(random), 3)
		want := errorsOf(checkChange(t, before, after))
		// The source comes with the change, or has been there before.
		for _, base := range []map[string]string{before, withUnknownSource(before)} {
			got := errorsOf(checkChange(t, base, withUnknownSource(after)))
			for _, f := range want {
				codes[f.Code] = true
				if !slices.Contains(got, f) {
					t.Errorf("seed %d: this error is gone: %s", seed, f.Message)
				}
			}
		}
	}
	if !codes[finding.ReferenceMissing] || !codes[finding.KindUnknown] || len(codes) < 8 {
		t.Errorf("the changes have only these errors: %v", codes)
	}
}

func checkChange(t *testing.T, before, after map[string]string) report.Run {
	dir := fixture.WriteFiles(t, before)
	fixture.Commit(t, dir)
	fixture.WriteIn(t, dir, after)
	ctx := fixture.Context(t, dir)
	request := config.Request{Dir: dir, Flags: config.Bind(&pflag.FlagSet{})}
	session, err := pipeline.Open(ctx, request, pipeline.Options{NoCache: true, Offline: true, IsCheck: true})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	return session.Check(ctx, baseline.Base{Ref: "HEAD"})
}

func errorsOf(run report.Run) finding.List {
	isMilder := func(f finding.Finding) bool { return f.Severity != finding.Error }
	return slices.DeleteFunc(run.Targets[0].Findings, isMilder)
}

var apps = []string{"a", "b", "c", "d"}

// randomTree returns a cluster with many faults. All trees have the same files.
func randomTree(random *rand.Rand) map[string]string {
	tree := map[string]string{
		"clusters/one/flux-system/gotk-sync.yaml": kustomization("flux-system", "clusters/one", "flux-system", ""),
		"chart/Chart.yaml":                        "{apiVersion: v2, name: chart, version: 1.0.0}",
		"chart/templates/all.yaml": object("v1", "Secret", "{{ .Release.Name }}", "{{ .Release.Namespace }}",
			`stringData: {a: "{{ randAlphaNum 9 }}", b: "{{ required "b is required" .Values.b }}"}`),
	}
	for _, app := range apps {
		tree["clusters/one/"+app+".yaml"] = randomKustomization(random, app)
		for _, name := range []string{"one", "two", "three"} {
			tree[app+"/"+name+".yaml"] = randomObject(random, app+"-"+name)
		}
	}
	return tree
}

// changeSome gives about one file in n the content that it has in another tree.
func changeSome(random *rand.Rand, tree, other map[string]string, n int) map[string]string {
	changed := maps.Clone(tree)
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		if random.IntN(n) == 0 {
			changed[name] = other[name]
		}
	}
	return changed
}

func withUnknownSource(tree map[string]string) map[string]string {
	changed := maps.Clone(tree)
	changed["clusters/one/vendor.yaml"] = kustomization("vendor", "crds", "vendor", "") + "---\n" +
		object("source.toolkit.fluxcd.io/v1", "GitRepository", "vendor", "flux-system",
			`spec: {interval: 1h, url: "https://git.example.com/vendor"}`)
	return changed
}

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func object(apiVersion, kind, name, namespace, rest string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %q, namespace: %q}, %s}\n",
		apiVersion, kind, name, namespace, rest)
}

func kustomization(name, path, source, rest string) string {
	return object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "flux-system", fmt.Sprintf(
		"spec: {interval: 5m, prune: true, path: %s, sourceRef: {kind: GitRepository, name: %s}, %s}",
		path, source, rest))
}

func randomKustomization(random *rand.Rand, app string) string {
	often := func(usual, rare string) string {
		return pick(random, append(slices.Repeat([]string{usual}, 9), rare)...)
	}
	return kustomization(app, often(app, "lost"), often("flux-system", "typo"), pick(random,
		"", "", "dependsOn: [{name: "+pick(random, "a", "b", "gone")+"}]",
		"postBuild: {substitute: {OTHER: a}}", "postBuild: {substituteFrom: [{kind: Secret, name: variables}]}",
		`patches: [{target: {name: gone}, patch: "- {op: remove, path: /a}"}]`))
}

func randomObject(random *rand.Rand, name string) string {
	namespace := pick(random, "default", "default", "default", "shop")
	shared := pick(random, "x", "y")
	pod := fmt.Sprintf("{containers: [{name: %s, image: a, envFrom: [{%sRef: {name: %s}}]}]}",
		pick(random, "a", "a", "Invalid"), pick(random, "configMap", "secret"), shared)
	labels := pick(random, "{app: a}", "{app: b}")
	return pick(random,
		object("v1", "ConfigMap", shared, namespace, `data: {a: "${VARIABLE}"}`),
		object("v1", "Namespace", "shop", "", ""),
		object("v1", "Pod", pick(random, name, "twice"), namespace, "spec: "+pod),
		object("v1", "Service", name, pick(random, namespace, ""), "spec: {prots: [], ports: [{port: 80}]}"),
		object("v1", "PersistentVolumeClaim", name, namespace,
			"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"),
		object("apps/v1", "Deployment", name, namespace, fmt.Sprintf(
			"spec: {selector: {matchLabels: %s}, template: {metadata: {labels: %[1]s}, spec: %s}}", labels, pod)),
		object(pick(random, "one", "two", name)+".example.com/v1", "Widget", name, namespace, ""),
		object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, namespace, "spec: {interval: 5m, values: {"+
			pick(random, "b: c", "b: c", "")+"}, chart: {spec: {chart: chart, "+
			"sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}}"),
		pick(random, "{broken", object("v1", "Secret", shared, namespace, ""),
			object("v1", "Secret", name, namespace, "")),
	)
}
